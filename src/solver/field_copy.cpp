#include "solver/field_copy.hpp"

namespace windward {

FieldCopy::FieldCopy(const Solver& solver) : solver_(solver), parts_(solver.team().size()) {
  const Team& team = solver.team();
  team.ranks().together([&] {
    team.each([&](int worker) {
      parts_[worker] = {
          claim_device(team.claim(worker)),
          team.device(worker).allocate(solver.tile(worker).owned().volume(), Memory::device)};
    });
  });
}

FieldView FieldCopy::take() {
  const FieldView present = solver_.view();
  FieldView copy = present;
  solver_.team().each([&](int worker) {
    const auto& [device, array, layout, owned] = present[worker];
    if (owned.empty()) return;
    // In the order of the file, so that each slab is one run of memory.
    const Part& part = parts_[worker];
    copy[worker] = {part.reader.get(), part.array.get(), Layout(owned), owned};
    const BlockCopy block = plan_copy(layout, owned, copy[worker].layout, owned);
    device->copy_blocks(part.array.get(), array, {&block, 1});
    device->finish();
  });
  return copy;
}

}  // namespace windward
