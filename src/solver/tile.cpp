#include "solver/tile.hpp"

#include <set>

namespace windward {

Tile::Tile(Device& device, const Numerics& numerics, const Box& owned, const Layout& layout,
           const Kernel& kernel)
    : device_(device), numerics_(numerics), owned_(owned), layout_(layout), pass_lengths_{0} {
  if (owned.empty()) return;
  pass_ = Pass::over(layout, numerics);
  for (int steps = 1; steps <= kernel.depth; ++steps) {
    pass_lengths_.push_back(device.kernel(pass_.stencil, pass_.extent, steps).depth);
  }

  const auto allocate = [&](Buffer& buffer) {
    buffer = device.allocate(layout.size(), Memory::device);
    return buffer.get() + layout.origin();
  };
  allocate(field_);
  allocate(next_);
  for (int i = 0; i < kernel.scratch_arrays; ++i) pass_.scratch[i] = allocate(scratch_[i]);
  for (int i = 0; i < pass_.stencil.axes && !numerics.uniform; ++i) {
    pass_.courant[i] = allocate(courant_[layout.orientation().axis[i]]);
  }

  // A GPU loads each kernel at its first launch. That belongs to set-up, not to the stepping.
  if (!device.asynchronous()) return;
  for (const int steps : std::set(pass_lengths_.begin() + 1, pass_lengths_.end())) {
    run_pass(Box::around(owned.lo), std::vector(steps, 1.0));
  }
}

void Tile::upload(double* array, const Patch& patch) {
  device_.upload(array, patch.values, plan_copy(Layout(patch.box), patch.box, layout_, patch.box));
}

void Tile::write(const Patch& patch) { upload(field_.get(), patch); }

void Tile::write_courant(int axis, const Patch& patch) { upload(courant_[axis].get(), patch); }

int Tile::next_pass(Index steps_left) const {
  return pass_lengths_[std::min(steps_left, std::ssize(pass_lengths_) - 1)];
}

Box Tile::target(Index steps_after) const {
  return owned_.grown(numerics_.reach().times(steps_after)).intersect(numerics_.bounds());
}

void Tile::run_pass(const Box& cells, std::span<const double> factors) {
  pass_.target = layout_.to_storage(cells);
  pass_.steps = static_cast<int>(factors.size());
  pass_.in = field_.get() + layout_.origin();
  pass_.out = next_.get() + layout_.origin();
  if (!numerics_.uniform) std::ranges::copy(factors, pass_.factor.begin());
  device_.advance(pass_);
}

void Tile::advance_interior(std::span<const double> factors, const std::array<bool, 3>& shared,
                            double least_share) {
  if (owned_.empty()) return;
  const int steps = next_pass(std::ssize(factors));
  const Box whole = target(std::ssize(factors) - steps);
  const Box safe = owned_.grown(numerics_.reach().times(-steps));
  Box interior = whole;
  for (int axis = 0; axis < 3; ++axis) {
    if (shared[axis]) interior = interior.with(axis, safe.lo[axis], safe.hi[axis]);
  }
  if (static_cast<double>(interior.volume()) < least_share * static_cast<double>(whole.volume()))
    return;
  run_pass(interior, factors.first(steps));
  interior_done_ = interior;
}

void Tile::advance(std::span<const double> factors) {
  while (!owned_.empty() && !factors.empty()) {
    const int steps = next_pass(std::ssize(factors));
    for (const Box& cells : subtract(target(std::ssize(factors) - steps), interior_done_)) {
      run_pass(cells, factors.first(steps));
    }
    interior_done_ = {};
    field_.swap(next_);
    factors = factors.subspan(steps);
  }
}

}  // namespace windward
