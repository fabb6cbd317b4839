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
  Outflow fastest;
  for (Index i = 0; i < count; ++i) {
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
    if (landing > 0 && landing <= most_steps) dt = *time.end / static_cast<double>(landing);
    const double met = fastest_step(time, flow, count_steps(time, dt), dt).rate;
    if (met * dt <= cfl * (1 + forgiven) || met <= rate) return dt;
    if (attempt == 20) {
      throw InputError(time.factor_where + ": grows without bound; limit it with min()");
    }
    rate = met;
  }
}

void refuse_if_unstable(const Description& description, const Timing& time,
                        const Numerics& numerics, const FaceFlow& faces, Outflow fastest,
                        double dt) {
  const bool by_axis = numerics.uniform && numerics.scheme != Scheme::upwind;
  if (by_axis) fastest.rate = std::ranges::max(faces.uniform_rates());
  // A little more than is promised, for the rounding of this very test.
  if (fastest.rate * dt <= 1 + 1.001 * forgiven) return;
  const std::string cell =
      numerics.uniform
          ? "a cell"
          : "cell " + cell_text(fastest.cell, static_cast<int>(description.cells.size()));
  throw InputError(fmt::format(
      "{}: the step is unstable: {} {:.13g}, and the limit is 1; the largest stable dt is {}",
      time.where,
      by_axis
          ? "the Courant number along one axis is"
          : fmt::format("the {} Courant numbers of {} add to",
                        numerics.form == Form::ratio ? "incoming or outgoing" : "outgoing", cell),
      fastest.rate * dt, 1 / fastest.rate));
}

}  // namespace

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

double Schedule::time(Index step) const {
  const double t = static_cast<double>(step) * dt;
  return end && std::abs(t - *end) <= forgiven * *end ? *end : t;
}

std::vector<double> Schedule::factors(Index first_step, Index count) const {
  std::vector<double> result(count, 1.0);
  if (!factor) return result;
  for (Index i = 0; i < count; ++i)
    result[i] = factor((static_cast<double>(first_step + i) + 0.5) * dt);
  return result;
}

Schedule make_schedule(const Description& description, const Timing& timing,
                       const Numerics& numerics, const FaceFlow& faces, const FlowSurvey& survey) {
  // A mixing ratio is replaced by what flows in, which is what would flow out in reverse.
  FlowSurvey limits = survey;
  if (numerics.form == Form::ratio)
    limits.forward = limits.backward =
        std::ranges::max(survey.forward, survey.backward, {}, &Outflow::rate);
  const double dt = description.dt ? *description.dt : dt_from_cfl(description.cfl, timing, limits);
  const Index steps = count_steps(timing, dt);
  refuse_if_unstable(description, timing, numerics, faces, fastest_step(timing, limits, steps, dt),
                     dt);
  return {dt, steps, timing.end, timing.snapshot_every, timing.factor};
}

}  // namespace windward
