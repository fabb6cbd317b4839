#pragma once

#include <optional>
#include <vector>

#include "deck/advection_deck.hpp"
#include "problem/flow.hpp"

namespace windward {

/// When things happen in a run.
struct Schedule {
  double dt = 0;
  Index steps = 0;
  std::optional<double> end;
  Index snapshot_every = most_steps;
  std::optional<Formula> factor;

  /// The time after so many steps. The step that lands on `end` gives exactly that.
  [[nodiscard]] double time(Index step) const;
  /// What multiplies the flow in each of `count` steps: the factor at the middle of the step.
  [[nodiscard]] std::vector<double> factors(Index first_step, Index count) const;

  [[nodiscard]] bool is_snapshot(Index step) const {
    return step % snapshot_every == 0 || step == steps;
  }
  [[nodiscard]] Index next_snapshot(Index step) const {
    return std::min(round_up(step + 1, snapshot_every), steps);
  }
  [[nodiscard]] Index snapshots() const { return divide_up(steps, snapshot_every) + 1; }
};

Index count_steps(const TimeSpec& time, double dt);

/// Decides dt and the number of steps, and refuses a step that is unstable. `numerics` is the
/// deck's outline. A `kept_dt`, from an earlier run of the same deck, stands in for the deck's.
Schedule make_schedule(const AdvectionDeck& deck, const Numerics& numerics, const FlowSurvey& flow,
                       std::optional<double> kept_dt = {});

}  // namespace windward
