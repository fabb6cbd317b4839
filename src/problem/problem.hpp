#pragma once

#include "problem/description.hpp"
#include "problem/emissions.hpp"
#include "problem/flow.hpp"
#include "problem/schedule.hpp"

namespace windward {

/// An advection problem, ready to solve: what both the fast paths and the reference are given.
struct Problem {
  Grid grid;
  Numerics numerics;
  Land land;
  Source initial;
  /// Gives a level of the flow. A steady one has only level 0.
  std::function<FaceFlow(Index level)> flow;
  /// Of all the levels that the run reads.
  FlowSurvey survey;
  Schedule schedule;
  Emissions emissions;
  /// For loading it.
  Watch watch;

  /// Collective. Reads the whole flow once, to set and check the step. See make_schedule.
  static Problem from(const Description& description, const Timing& timing,
                      const Communicator& ranks);

  /// What crosses the faces below the cells of any box in a step; see FaceFlow::rates.
  [[nodiscard]] Patch courant(const FaceFlow& level, int axis, const Box& faces) const;
};

}  // namespace windward
