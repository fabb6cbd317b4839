#include "verify/serial_run.hpp"

namespace windward {

SerialRun::SerialRun(const Problem& problem, std::span<const Patch> fields, Index step)
    : problem_(problem), step_(step) {
  const Numerics& numerics = problem.numerics;
  for (const Patch& field : fields) {
    const std::array<Patch, 3> steady = numerics.uniform || numerics.changing
                                            ? std::array<Patch, 3>{}
                                            : courant(problem.flow(0), field.box);
    parts_.push_back({field.box, {numerics, field, steady}});
    if (numerics.on_sphere) parts_.back().reference.lay_on(problem.grid);
  }
}

std::array<Patch, 3> SerialRun::courant(const FaceFlow& level, const Box& cells) const {
  std::array<Patch, 3> patches;
  for (int axis = 0; axis < 3; ++axis) {
    if (!problem_.numerics.moving[axis]) continue;
    patches[axis] =
        problem_.courant(level, axis, cells.with(axis, cells.lo[axis], cells.hi[axis] + 1));
  }
  return patches;
}

void SerialRun::prepare() {
  if (problem_.numerics.emits && step_ >= gains_until_) {
    for (Part& part : parts_) part.reference.set_gain(problem_.emissions.gain(step_, part.box));
    gains_until_ = problem_.emissions.next_change(step_);
  }
  const Blend blend = problem_.schedule.blend(step_);
  if (!problem_.numerics.changing || blend == blend_) return;
  for (Index level = std::max(blend.level, blend_.level + 2); level <= blend.level + 1; ++level) {
    const FaceFlow flow = problem_.flow(level);
    for (Part& part : parts_) part.levels[level % 2] = courant(flow, part.box);
  }
  for (Part& part : parts_) {
    part.reference.blend_flow(part.levels[blend.level % 2], part.levels[(blend.level + 1) % 2],
                              blend.weight);
  }
  blend_ = blend;
}

void SerialRun::advance_to(Index step) {
  constexpr Index batch = 4096;
  const Schedule& schedule = problem_.schedule;
  while (step_ < step) {
    prepare();
    const Index end = std::min({step, step_ + batch, schedule.levels.next_change(step_),
                                problem_.emissions.next_change(step_)});
    const std::vector<double> factors = schedule.factors(step_, end - step_);
    on_cores(std::ssize(parts_), 1, [&](Index first, Index last) {
      for (Part& part : std::span(parts_).subspan(first, last - first)) {
        for (Index k = step_; k < end; ++k) part.reference.step(k, factors[k - step_]);
      }
    });
    step_ = end;
  }
}

}  // namespace windward
