#pragma once

// Which levels of a changing flow each step sees.

#include <vector>

#include "core/box.hpp"

namespace windward {

/// So far on the way from one level to the next.
struct Blend {
  Index level = 0;
  double weight = 0;

  friend bool operator==(const Blend&, const Blend&) = default;
};

/// The steps before `step` were taken when the flow was known only up to `time`.
struct FlowLimit {
  Index step;
  double time;
};

/// A steady flow has no times, and one blend for ever.
struct Levels {
  std::vector<double> times;
  Index hold = 1;
  /// Those that the run reads.
  Index first = 0;
  Index last = 0;
  std::vector<FlowLimit> limits;

  /// The time of the flow that a step takes, unless the levels end before it.
  [[nodiscard]] double middle(Index step, double dt) const;
  [[nodiscard]] Blend blend(Index step, double dt) const;
  /// The first step after this one whose blend may be another.
  [[nodiscard]] Index next_change(Index step) const;
};

}  // namespace windward
