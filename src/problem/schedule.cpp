#include "problem/schedule.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/patch.hpp"
#include "core/text.hpp"

namespace windward {
namespace {

/// How many steps of `dt` reach or pass `end`.
Index steps_to_reach(double end, double dt) {
  const double steps = std::ceil(end / dt * (1 - forgiven));
  return steps > static_cast<double>(most_steps) ? most_steps + 1 : static_cast<Index>(steps);
}

/// The fastest outflow under the factor at `count` times, (i + offset) * interval.
Outflow fastest_at(const Timing& time, const FlowSurvey& flow, Index count, double offset,
                   double interval) {
  if (!time.factor) return flow.forward;
  if (time.steady_factor) count = std::min<Index>(count, 1);
  if (count > most_scaled_steps) {
    throw InputError(fmt::format(
        "{}: a run with a factor that changes takes at most {}, and this one needs {} of dt = "
        "{:g}; "
        "check the units of the grid, the velocity and time.end",
        time.factor_where, count_text(most_scaled_steps, "step"), count_text(count), interval));
  }
  Outflow fastest;
  for (Index i = 0; i < count; ++i) {
    if ((i + 1) % (1 << 20) == 0) time.watch("factor at step", i, count);
    const double at = (static_cast<double>(i) + offset) * interval;
    const double factor = time.factor(at);
    // Only a value that a step will use has to be finite.
    if (!std::isfinite(factor) && offset == 0) continue;
    if (!std::isfinite(factor)) {
      throw InputError(fmt::format("{}: is {} at t = {:g}; it must be finite", time.factor_where,
                                   canonical(factor), at));
    }
    const Outflow& outflow = factor < 0 ? flow.backward : flow.forward;
    if (std::abs(factor) * outflow.rate > fastest.rate) {
      fastest = {std::abs(factor) * outflow.rate, outflow.cell};
    }
  }
  return fastest;
}

Outflow fastest_step(const Timing& time, const FlowSurvey& flow, Index steps, double dt) {
  return fastest_at(time, flow, steps, 0.5, dt);
}

/// The longest step, up to `dt`, that lands on the snapshots' interval. It lands on the end too, if
/// that is wanted and takes no more than twice the steps.
double fit_to_interval(double dt, const Timing& time, bool to_end) {
  const double interval = time.snapshot_interval.value();
  const double end = to_end ? time.end.value_or(0) : 0;
  const Index fewest =
      std::max<Index>(steps_to_reach(interval, end > 0 ? std::min(dt, end) : dt), 1);
  if (fewest > most_steps)
    throw InputError(fmt::format("{}: is over 2^53 steps of {:g}", time.interval_where, dt));
  constexpr Index most_tries = 1 << 16;
  for (Index count = fewest; count <= fewest + std::min(fewest, most_tries); ++count) {
    const double steps = end / interval * static_cast<double>(count);
    if (std::abs(steps - std::round(steps)) <= 0.5 * forgiven * steps)
      return interval / static_cast<double>(count);
  }
  return interval / static_cast<double>(fewest);
}

/// A mixing ratio is replaced by what flows in, which is what would flow out in reverse.
FlowSurvey limits_of(FlowSurvey survey, const Numerics& numerics) {
  if (numerics.form == Form::ratio)
    survey.forward = survey.backward =
        std::ranges::max(survey.forward, survey.backward, {}, &Outflow::rate);
  return survey;
}

double dt_from_cfl(double cfl, const Timing& time, const FlowSurvey& flow) {
  constexpr Index samples = 4096;
  double rate = fastest_at(time, flow, samples + 1, 0, time.end.value_or(0) / samples).rate;
  if (rate == 0) {
    throw InputError(time.where + ": nothing flows, so cfl cannot set the step; give " +
                     time.dt_name);
  }
  // A factor may peak between the samples, so the steps themselves have the last word.
  for (int attempt = 0;; ++attempt) {
    double dt = cfl / rate;
    if (!std::isnormal(dt)) {
      throw InputError(
          fmt::format("{}: gives a step of {:g}; check the units of the grid and "
                      "velocity",
                      time.where, dt));
    }
    const Index landing = time.end ? steps_to_reach(*time.end, dt) : 0;
    if (time.snapshot_interval) {
      dt = fit_to_interval(dt, time, true);
    } else if (landing > 0 && landing <= most_steps) {
      dt = *time.end / static_cast<double>(landing);
    }
    const double met = fastest_step(time, flow, count_steps(time, dt), dt).rate;
    if (met * dt <= cfl * (1 + forgiven) || met <= rate) return dt;
    if (attempt == 20) {
      throw InputError(time.factor_where + ": grows without bound; limit it with min()");
    }
    rate = met;
  }
}

}  // namespace

void refuse_if_unstable(const Schedule& schedule, const Timing& time, const Grid& grid,
                        const Numerics& numerics, const FlowSurvey& survey) {
  const double dt = schedule.dt;
  Outflow fastest = fastest_step(time, limits_of(survey, numerics), schedule.steps, dt);
  const bool by_axis = numerics.uniform && numerics.scheme != Scheme::upwind;
  if (by_axis) fastest.rate = std::ranges::max(survey.uniform_rates);
  // A little more than is promised, for the rounding of this very test.
  if (fastest.rate * dt <= 1 + 1.001 * forgiven) return;
  const std::string cell =
      numerics.uniform ? "a cell"
                       : fmt::format("cell {}, where {},", cell_text(fastest.cell, grid.dimensions),
                                     grid.place_text(fastest.cell));
  throw InputError(fmt::format(
      "{}: the step is unstable: {} {:.13g}, and the limit is 1; the largest stable dt is {}",
      time.where,
      by_axis
          ? "the Courant number along one axis is"
          : fmt::format("the {} Courant numbers of {} add to",
                        numerics.form == Form::ratio ? "incoming or outgoing" : "outgoing", cell),
      fastest.rate * dt, 1 / fastest.rate));
}

Index count_steps(const Timing& time, double dt) {
  const Index steps = std::min(time.steps.value_or(most_steps + 1),
                               time.end ? steps_to_reach(*time.end, dt) : most_steps + 1);
  if (steps > most_steps) {
    throw InputError(
        fmt::format("{}: steps of {:g} would need over 2^53 of them to reach "
                    "time.end; check the units of the grid, velocity and time",
                    time.where, dt));
  }
  return steps;
}

double Schedule::elapsed(Index step) const {
  const Index intervals = step / snapshot_every;
  const double t = snapshot_interval && step % snapshot_every == 0
                       ? static_cast<double>(intervals) * *snapshot_interval
                       : static_cast<double>(step) * dt;
  return end && std::abs(t - *end) <= forgiven * *end ? *end : t;
}

std::vector<double> Schedule::factors(Index first_step, Index count) const {
  std::vector<double> result(count, 1.0);
  if (!factor) return result;
  for (Index i = 0; i < count; ++i)
    result[i] = factor((static_cast<double>(first_step + i) + 0.5) * dt);
  return result;
}

Schedule make_schedule(std::optional<double> dt, double cfl, const Timing& timing, const Grid& grid,
                       const Numerics& numerics, const FlowSurvey& survey) {
  Schedule schedule{.dt = dt ? *dt : dt_from_cfl(cfl, timing, limits_of(survey, numerics)),
                    .end = timing.end,
                    .snapshot_every = timing.snapshot_every,
                    .factor = timing.factor,
                    .start = timing.start,
                    .snapshot_interval = timing.snapshot_interval};
  if (timing.snapshot_interval) {
    const double fitted = fit_to_interval(schedule.dt, timing, false);
    if (std::abs(fitted - schedule.dt) > forgiven * fitted) schedule.dt = fitted;
    schedule.snapshot_every = std::llround(*timing.snapshot_interval / schedule.dt);
  }
  schedule.steps = count_steps(timing, schedule.dt);
  refuse_if_unstable(schedule, timing, grid, numerics, survey);
  return schedule;
}

}  // namespace windward
