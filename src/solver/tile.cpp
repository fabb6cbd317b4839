#include "solver/tile.hpp"

#include <set>

namespace windward {

Tile::Tile(Device& device, const Grid& grid, const Numerics& numerics, const Box& owned,
           const Layout& layout, const Kernel& kernel)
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
  if (numerics.emits) pass_.gain = allocate(gain_);
  if (!numerics.uniform) {
    courant_ = device.allocate(pass_.stencil.axes * layout.size(), Memory::device);
    for (int i = 0; i < pass_.stencil.axes; ++i)
      pass_.courant[i] = layout.origin_in(faces(courant_, i));
  }
  for (Buffer& level : std::span(levels_).first(numerics.changing ? 2 : 0))
    level = device.allocate(courant_.size(), Memory::device);
  if (!pass_.stencil.plain) write_areas(grid);

  // A GPU loads each kernel at its first launch. That belongs to set-up, not to the stepping.
  if (!device.asynchronous()) return;
  for (const int steps : std::set(pass_lengths_.begin() + 1, pass_lengths_.end())) {
    run_pass(Box::around(owned.lo), {0, std::vector<Steps::Flow>(steps)});
  }
}

void Tile::write_areas(const Grid& grid) {
  std::vector<double> pairs;
  for (Index i = -Pass::row_margin; i < pass_.extent[1] + Pass::row_margin; ++i) {
    const double area = grid.area(stored().lo[1] + i);
    pairs.insert(pairs.end(), {area, 1 / area});
  }
  areas_ = device_.allocate(std::ssize(pairs), Memory::device);
  device_.upload(areas_, pairs, BlockCopy::run(areas_.size()));
  pass_.rows = reinterpret_cast<const RowArea*>(areas_.data()) + Pass::row_margin;
}

std::span<double> Tile::faces(const Buffer& flow, int storage_axis) const {
  return flow.part(storage_axis * layout_.size(), layout_.size());
}

void Tile::change_numerics(const Numerics& numerics) {
  numerics_ = numerics;
  pass_.stencil = Stencil::of(numerics);
}

void Tile::upload(std::span<double> array, const Patch& patch) {
  device_.upload(array, patch.values, plan_copy(Layout(patch.box), patch.box, layout_, patch.box));
}

void Tile::write(const Patch& patch) { upload(field_, patch); }

void Tile::write_courant(Index level, int axis, const Patch& patch) {
  const std::array<int, 3>& axes = layout_.orientation().axis;
  const auto storage_axis = static_cast<int>(std::ranges::find(axes, axis) - axes.begin());
  upload(faces(numerics_.changing ? levels_[level % 2] : courant_, storage_axis), patch);
  if (numerics_.changing) blend_.level = -1;
}

void Tile::write_gain(const Patch& patch) {
  upload(gain_, patch);
  if (std::ranges::all_of(patch.values, [](double gain) { return gain == 0; })) return;
  emitting_ = emitting_.hull(patch.box);
  pass_.emitting = layout_.to_storage(emitting_);
}

void Tile::clear_gains() {
  for (const Box& slab : slabs(emitting_)) upload(gain_, Patch(slab));
  pass_.emitting = emitting_ = {};
}

int Tile::next_pass(Steps steps) const {
  const auto flows = steps.take(std::min(steps.size(), std::ssize(pass_lengths_) - 1)).flows;
  const auto held = [&](const Steps::Flow& flow) { return flow.blend == flows.front().blend; };
  return pass_lengths_[std::ranges::find_if_not(flows, held) - flows.begin()];
}

Box Tile::target(Index steps_after) const {
  return owned_.grown(numerics_.reach().times(steps_after)).intersect(numerics_.bounds());
}

void Tile::run_pass(const Box& cells, Steps steps) {
  if (const Blend& blend = steps.flows.front().blend; blend != blend_) {
    blend_ = blend;
    device_.blend(courant_, levels_[blend.level % 2], levels_[1 - blend.level % 2], blend.weight);
  }
  pass_.target = layout_.to_storage(cells);
  pass_.steps = static_cast<int>(steps.size());
  pass_.first_step = steps.first;
  pass_.in = layout_.origin_in(field_);
  pass_.out = layout_.origin_in(next_);
  if (!numerics_.uniform)
    std::ranges::transform(steps.flows, pass_.factor.begin(), &Steps::Flow::factor);
  device_.advance(pass_);
}

void Tile::advance_interior(Steps steps, const std::array<bool, 3>& shared, double least_share) {
  if (owned_.empty()) return;
  const int count = next_pass(steps);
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
    const int count = next_pass(steps);
    for (const Box& cells : subtract(target(steps.size() - count), interior_done_)) {
      run_pass(cells, steps.take(count));
    }
    interior_done_ = {};
    std::swap(field_, next_);
    steps = steps.drop(count);
  }
}

}  // namespace windward
