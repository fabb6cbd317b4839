#pragma once

#include "problem/description.hpp"
#include "problem/flow.hpp"
#include "problem/schedule.hpp"

namespace windward {

/// An advection problem, ready to solve: what both the fast paths and the reference are given.
struct Problem {
  Grid grid;
  Numerics numerics;
  Source initial;
  FaceFlow flow;
  Schedule schedule;
  FlowSurvey survey;

  /// Collective. Reads the whole flow once, to set and check the step. See make_schedule.
  static Problem from(const Description& description, const Timing& timing,
                      const Communicator& ranks);

  /// The Courant numbers of the faces below the cells of any box; see FaceFlow::rates.
  [[nodiscard]] Patch courant(int axis, const Box& faces) const;
  /// Those that the reference needs to advance a box.
  [[nodiscard]] std::array<Patch, 3> courant_around(const Box& cells) const;
};

}  // namespace windward
