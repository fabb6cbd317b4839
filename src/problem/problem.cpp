#include "problem/problem.hpp"

namespace windward {

Problem Problem::from(const Description& description, const Timing& timing,
                      const Communicator& ranks) {
  const Grid grid = grid_of(description);
  Numerics numerics = outline_numerics(description, timing.factor != nullptr);
  FaceFlow flow(description.flow, grid, numerics);
  const FlowSurvey survey = flow.survey(ranks);
  Schedule schedule = make_schedule(description, timing, numerics, flow, survey);
  for (int axis = 0; axis < 3; ++axis)
    numerics.courant[axis] = flow.uniform_rates()[axis] * schedule.dt;
  numerics.courant = round_courant(numerics.courant, numerics.scheme);
  return {grid,
          numerics,
          source_of(description.initial, grid, {}, "initial"),
          std::move(flow),
          std::move(schedule),
          survey};
}

Patch Problem::courant(int axis, const Box& faces) const {
  Patch patch = flow.rates(axis, faces);
  patch.transform([dt = schedule.dt](double rate) { return rate * dt; });
  return patch;
}

std::array<Patch, 3> Problem::courant_around(const Box& cells) const {
  std::array<Patch, 3> patches;
  for (int axis = 0; axis < 3; ++axis) {
    if (numerics.uniform || !numerics.moving[axis]) continue;
    patches[axis] = courant(axis, cells.with(axis, cells.lo[axis], cells.hi[axis] + 1));
  }
  return patches;
}

}  // namespace windward
