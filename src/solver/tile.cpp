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
    return layout.origin_in(buffer);
  };
  allocate(field_);
  allocate(next_);
  for (int i = 0; i < pass_.stencil.axes && !numerics.uniform; ++i) {
    pass_.courant[i] = allocate(courant_[layout.orientation().axis[i]]);
  }

  // A GPU loads each kernel at its first launch. That belongs to set-up, not to the stepping.
  if (!device.asynchronous()) return;
  for (const int steps : std::set(pass_lengths_.begin() + 1, pass_lengths_.end())) {
    run_pass(Box::around(owned.lo), {0, std::vector(steps, 1.0)});
  }
}

void Tile::change_numerics(const Numerics& numerics) {
  numerics_ = numerics;
  pass_.stencil = Stencil::of(numerics);
}

void Tile::upload(std::span<double> array, const Patch& patch) {
  device_.upload(array, patch.values, plan_copy(Layout(patch.box), patch.box, layout_, patch.box));
}

void Tile::write(const Patch& patch) { upload(field_, patch); }

void Tile::write_courant(int axis, const Patch& patch) { upload(courant_[axis], patch); }

int Tile::next_pass(Index steps_left) const {
  return pass_lengths_[std::min(steps_left, std::ssize(pass_lengths_) - 1)];
}

Box Tile::target(Index steps_after) const {
  return owned_.grown(numerics_.reach().times(steps_after)).intersect(numerics_.bounds());
}

void Tile::run_pass(const Box& cells, Steps steps) {
  pass_.target = layout_.to_storage(cells);
  pass_.steps = static_cast<int>(steps.size());
  pass_.first_step = steps.first;
  pass_.in = layout_.origin_in(field_);
  pass_.out = layout_.origin_in(next_);
  if (!numerics_.uniform) std::ranges::copy(steps.factors, pass_.factor.begin());
  device_.advance(pass_);
}

void Tile::advance_interior(Steps steps, const std::array<bool, 3>& shared, double least_share) {
  if (owned_.empty()) return;
  const int count = next_pass(steps.size());
  const Box whole = target(steps.size() - count);
  const Box safe = owned_.grown(numerics_.reach().times(-count));
  Box interior = whole;
  for (int axis = 0; axis < 3; ++axis) {
    if (shared[axis]) interior = interior.with(axis, safe.lo[axis], safe.hi[axis]);
  }
  if (static_cast<double>(interior.volume()) < least_share * static_cast<double>(whole.volume()))
    return;
  run_pass(interior, steps.take(count));
  interior_done_ = interior;
}

void Tile::advance(Steps steps) {
  while (!owned_.empty() && steps.size() > 0) {
    const int count = next_pass(steps.size());
    for (const Box& cells : subtract(target(steps.size() - count), interior_done_)) {
      run_pass(cells, steps.take(count));
    }
    interior_done_ = {};
    std::swap(field_, next_);
    steps = steps.drop(count);
  }
}

}  // namespace windward
