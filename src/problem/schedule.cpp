#include "problem/schedule.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"

namespace windward {
namespace {

/// How many steps of `dt` reach or pass `end`.
Index steps_to_reach(double end, double dt) {
  const double steps = std::ceil(end / dt * (1 - forgiven));
  return steps > static_cast<double>(most_steps) ? most_steps + 1 : static_cast<Index>(steps);
}

/// What limits the step, in the flow as given or reversed. A mixing ratio is replaced by what flows
/// in, which is what would flow out in reverse.
Outflow limit_of(const AdvectionDeck& deck, const FlowSurvey& flow, bool reversed) {
  if (deck.form == Form::ratio) reversed = flow.backward.rate > flow.forward.rate;
  return reversed ? flow.backward : flow.forward;
}

/// The fastest outflow under the factor at `count` times, (i + offset) * interval.
Outflow fastest_at(const AdvectionDeck& deck, const FlowSurvey& flow, Index count, double offset,
                   double interval) {
  if (!deck.velocity.factor) return limit_of(deck, flow, false);
  Formula::Evaluator at(*deck.velocity.factor);
  if (deck.velocity.factor->constant()) count = std::min<Index>(count, 1);
  Outflow fastest;
  for (Index i = 0; i < count; ++i) {
    at[0] = (static_cast<double>(i) + offset) * interval;
    const double factor = at.value();
    // Only a value that a step will use has to be finite.
    if (!std::isfinite(factor) && offset == 0) continue;
    if (!std::isfinite(factor)) {
      throw InputError(fmt::format("{}: is {} at t = {:g}; it must be finite",
                                   deck.velocity.factor_where, canonical(factor), at[0]));
    }
    const Outflow outflow = limit_of(deck, flow, factor < 0);
    if (std::abs(factor) * outflow.rate > fastest.rate) {
      fastest = {std::abs(factor) * outflow.rate, outflow.cell};
    }
  }
  return fastest;
}

Outflow fastest_step(const AdvectionDeck& deck, const FlowSurvey& flow, Index steps, double dt) {
  return fastest_at(deck, flow, steps, 0.5, dt);
}

double dt_from_cfl(const AdvectionDeck& deck, const FlowSurvey& flow) {
  const TimeSpec& time = deck.time;
  constexpr Index samples = 4096;
  double rate = fastest_at(deck, flow, samples + 1, 0, time.end.value_or(0) / samples).rate;
  if (rate == 0) {
    throw InputError(time.where + ": nothing flows, so cfl cannot set the step; give time.dt");
  }
  // A factor may peak between the samples, so the steps themselves have the last word.
  for (int attempt = 0;; ++attempt) {
    double dt = time.cfl / rate;
    if (!std::isnormal(dt)) {
      throw InputError(
          fmt::format("{}: gives a step of {:g}; check the units of the grid and "
                      "velocity",
                      time.where, dt));
    }
    const Index landing = time.end ? steps_to_reach(*time.end, dt) : 0;
    if (landing > 0 && landing <= most_steps) dt = *time.end / static_cast<double>(landing);
    const double met = fastest_step(deck, flow, count_steps(time, dt), dt).rate;
    if (met * dt <= time.cfl * (1 + forgiven) || met <= rate) return dt;
    if (attempt == 20) {
      throw InputError(deck.velocity.factor_where + ": grows without bound; limit it with min()");
    }
    rate = met;
  }
}

void refuse_if_unstable(const AdvectionDeck& deck, const Numerics& numerics, Outflow fastest,
                        double dt) {
  const bool by_axis = numerics.uniform && numerics.scheme != Scheme::upwind;
  if (by_axis) {
    fastest.rate = 0;
    for (const double rate : numerics.courant)
      fastest.rate = std::max(fastest.rate, std::abs(rate));
  }
  // A little more than is promised, for the rounding of this very test.
  if (fastest.rate * dt <= 1 + 1.001 * forgiven) return;
  const std::string cell =
      numerics.uniform ? "a cell" : "cell " + cell_text(fastest.cell, deck.grid.dimensions);
  throw InputError(fmt::format(
      "{}: the step is unstable: {} {:.13g}, and the limit is 1; the largest stable dt is {}",
      deck.time.where,
      by_axis ? "the Courant number along one axis is"
              : fmt::format("the {} Courant numbers of {} add to",
                            deck.form == Form::ratio ? "incoming or outgoing" : "outgoing", cell),
      fastest.rate * dt, 1 / fastest.rate));
}

}  // namespace

Index count_steps(const TimeSpec& time, double dt) {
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
  Formula::Evaluator at(*factor);
  for (Index i = 0; i < count; ++i) {
    at[0] = (static_cast<double>(first_step + i) + 0.5) * dt;
    result[i] = at.value();
  }
  return result;
}

Schedule make_schedule(const AdvectionDeck& deck, const Numerics& numerics, const FlowSurvey& flow,
                       std::optional<double> kept_dt) {
  const std::optional<double> given = kept_dt ? kept_dt : deck.time.dt;
  const double dt = given ? *given : dt_from_cfl(deck, flow);
  const Index steps = count_steps(deck.time, dt);
  refuse_if_unstable(deck, numerics, fastest_step(deck, flow, steps, dt), dt);
  return {dt, steps, deck.time.end, deck.output_every.value_or(most_steps), deck.velocity.factor};
}

}  // namespace windward
