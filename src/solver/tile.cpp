#include "solver/tile.hpp"

#include <set>
#include <utility>

namespace windward {

Tile::Tile(Device& device, const Grid& grid, const Numerics& numerics, const Box& owned,
           const Layout& layout, const Kernel& kernel)
    : device_(device),
      numerics_(numerics),
      owned_(owned),
      layout_(layout),
      pass_lengths_{0},
      piece_(kernel.piece),
      rim_done_(device.make_event()) {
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
    run_pass(0, {0, std::vector<Steps::Flow>(steps)}, Box::around(owned.lo));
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

void Tile::use_flow(const Blend& blend) {
  if (blend == blend_) return;
  blend_ = blend;
  device_.blend(courant_, levels_[blend.level % 2], levels_[1 - blend.level % 2], blend.weight);
}

void Tile::run_pass(std::size_t number, Steps steps, const Box& cells, const Box& hole,
                    Queue queue) {
  pass_.target = layout_.to_storage(cells);
  pass_.hole = hole.empty() ? Box{} : layout_.to_storage(hole);
  pass_.steps = static_cast<int>(steps.size());
  pass_.first_step = steps.first;
  pass_.in = layout_.origin_in(number % 2 == 0 ? field_ : next_);
  pass_.out = layout_.origin_in(number % 2 == 0 ? next_ : field_);
  if (!numerics_.uniform)
    std::ranges::transform(steps.flows, pass_.factor.begin(), &Steps::Flow::factor);
  device_.advance(pass_, queue);
}

Event& Tile::milestone(std::size_t number) {
  while (milestones_.size() <= number) milestones_.push_back(device_.make_event());
  return *milestones_[number];
}

/// It reads only what the last one wrote, and spares what that one's rim has still to read.
Box Tile::next_interior(const Box& whole, Index steps, const std::array<bool, 3>& shared) const {
  const auto [last, last_steps] = interiors_.empty() ? Interior{owned_, 0} : interiors_.back();
  const auto [below, above] = numerics_.reach();
  const Box bounds = numerics_.bounds();
  Box interior = whole;
  for (int a = 0; a < 3; ++a) {
    if (shared[a] && below[a] > 0 && owned_.lo[a] > bounds.lo[a])
      interior.lo[a] = last.lo[a] + std::max(below[a] * steps, above[a] * last_steps);
    if (shared[a] && above[a] > 0 && owned_.hi[a] < bounds.hi[a])
      interior.hi[a] = last.hi[a] - std::max(above[a] * steps, below[a] * last_steps);
  }
  return interior;
}

bool Tile::advance_interior(Steps steps, const std::array<bool, 3>& shared, double least_share,
                            const std::function<void()>& between) {
  const std::size_t number = interiors_.size();
  for (const Interior& done : interiors_) steps = steps.drop(done.steps);
  // The rims will need the flow as it is.
  if (owned_.empty() || steps.size() == 0 || (number > 0 && steps.flows[0].blend != blend_))
    return false;
  const int count = next_pass(steps);
  const Box whole = target(steps.size() - count);
  const Box interior = next_interior(whole, count, shared);
  if (static_cast<double>(interior.volume()) < least_share * static_cast<double>(whole.volume()))
    return false;

  use_flow(steps.flows[0].blend);
  if (number == 0) milestone(0).record(Queue::compute);
  Index3 piece = interior.extents();
  for (int i = 0; i < 3 && !device_.asynchronous(); ++i)
    piece[layout_.orientation().axis[i]] = piece_[i];
  for_each_block(interior, piece, [&](const Box& cells) {
    run_pass(number, steps.take(count), cells);
    between();
  });
  milestone(number + 1).record(Queue::compute);
  interiors_.push_back({interior, count});
  return true;
}

Index Tile::interiors_finished() const {
  Index count = 0;
  while (count < interiors() && milestones_[count + 1]->reached()) ++count;
  return count;
}

void Tile::advance(Steps steps) {
  std::size_t number = 0;
  for (const auto& [interior, count] : interiors_) {
    const Box whole = target(steps.size() - count);
    device_.wait(Queue::transfer, milestone(number));
    if (whole != interior) run_pass(number, steps.take(count), whole, interior, Queue::transfer);
    steps = steps.drop(count);
    ++number;
  }
  if (!std::exchange(interiors_, {}).empty()) {
    rim_done_->record(Queue::transfer);
    device_.wait(Queue::compute, *rim_done_);
  }
  for (; !owned_.empty() && steps.size() > 0; ++number) {
    const int count = next_pass(steps);
    use_flow(steps.flows[0].blend);
    run_pass(number, steps.take(count), target(steps.size() - count));
    steps = steps.drop(count);
  }
  if (number % 2 == 1) std::swap(field_, next_);
}

}  // namespace windward
