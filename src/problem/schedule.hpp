#pragma once

#include <optional>
#include <vector>

#include "problem/flow.hpp"
#include "problem/levels.hpp"

namespace windward {

/// No run takes more steps, so that every step's time is computed from an exact count.
inline constexpr Index most_steps = Index{1} << 53;

/// A factor that changes is looked at for every step before the first, so such runs take fewer.
inline constexpr Index most_scaled_steps = 1'000'000'000;

/// Multiplies the flow at a time. Only the main thread calls it.
using Factor = std::function<double(double time)>;

/// What a run adds to a Description: when it ends, and what happens on the way.
struct Timing {
  /// It stops at whichever comes first.
  std::optional<double> end;
  std::optional<Index> steps;
  /// Steps between snapshots, besides the first and last.
  Index snapshot_every = most_steps;
  /// Instead: the time between them. The step is shortened to land on them.
  std::optional<double> snapshot_interval;
  /// What the clock shows as the run begins. All other times here count from then.
  double start = 0;
  /// May be empty. A steady one is the same at all times.
  Factor factor;
  bool steady_factor = false;
  /// Of the launches before this one.
  std::vector<FlowLimit> flow_limits;
  Watch watch = [](auto...) {};
  /// For messages: where the step and the factor are given, and the name by which to give a dt.
  std::string where = "the step";
  std::string factor_where = "the factor";
  std::string dt_name = "time.dt";
  std::string interval_where = "the time between snapshots";
  /// Where a changing flow ends, and when.
  std::string flow_end = "the flow ends";
};

/// When things happen in a run.
struct Schedule {
  double dt = 0;
  Index steps = 0;
  std::optional<double> end;
  Index snapshot_every = most_steps;
  Factor factor;
  double start = 0;
  std::optional<double> snapshot_interval;
  Levels levels;

  /// After so many steps. Those that land on `end` or on an interval give exactly that.
  [[nodiscard]] double elapsed(Index step) const;
  [[nodiscard]] double time(Index step) const { return start + elapsed(step); }
  [[nodiscard]] Blend blend(Index step) const { return levels.blend(step, dt); }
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

Index count_steps(const Timing& time, double dt);

/// Decides the number of steps, and dt unless it is given. Refuses a step that is unstable.
Schedule make_schedule(std::optional<double> dt, double cfl, const Timing& timing, const Grid& grid,
                       const Numerics& numerics, const FlowSurvey& survey);
void refuse_if_unstable(const Schedule& schedule, const Timing& time, const Grid& grid,
                        const Numerics& numerics, const FlowSurvey& survey);

}  // namespace windward
