#include "problem/problem.hpp"

namespace windward {

Problem Problem::from(const AdvectionDeck& deck, const Communicator& ranks,
                      std::optional<double> kept_dt) {
  Numerics numerics = outline_numerics(deck);
  std::optional<FaceFlow> flow;
  ranks.together([&] { flow.emplace(deck, numerics); });
  const FlowSurvey survey = flow.value().survey(ranks);
  Schedule schedule = make_schedule(deck, numerics, survey, kept_dt);
  for (double& c : numerics.courant) c *= schedule.dt;
  numerics.courant = round_courant(numerics.courant, numerics.scheme);
  return {deck.grid, numerics, std::move(flow.value()), std::move(schedule), survey};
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
