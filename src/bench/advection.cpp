#include "bench/advection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/plain_loop.hpp"
#include "core/stopwatch.hpp"
#include "solver/solver.hpp"

namespace windward {
namespace {

/// The field starts random: zeros and constants can run faster than real data does.
AdvectionDeck deck_of(const BenchCase& which, Index side, std::optional<Index> given_side) {
  std::vector<std::string> settings = which.settings;
  // A grid of the case's own stands, unless the user has named one.
  settings.insert(
      given_side ? settings.end() : settings.begin(),
      fmt::format("grid.cells=[{}]",
                  fmt::join(std::vector(which.dimensions, given_side.value_or(side)), ",")));
  AdvectionDeck deck = parse_advection(
      Deck("initial.q = 0\ntime = {cfl = 0.83, steps = 1}", which.name, ""), settings);
  deck.initial.source = Noise{1, 1, 2};
  return deck;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// Every array that a step reads or writes, once for each sweep that does.
double bytes_per_update(const Stencil& stencil, bool sweeps_through_memory) {
  if (!sweeps_through_memory) return 8.0 * (2 + (stencil.uniform ? 0 : stencil.axes));
  if (stencil.uniform) return 16.0 * stencil.axes;
  // To start; then the first sweep, those between, and the last.
  return 8.0 * (3 + stencil.axes + (stencil.axes == 1 ? 0 : 7 + 8 * (stencil.axes - 2)) + 4);
}

}  // namespace

const std::vector<BenchCase>& advection_cases() {
  const std::string u = "velocity.x=1";
  const std::string v = "velocity.y=0.7";
  const std::string w = "velocity.z=0.4";
  const std::string swirl = "velocity.streamfunction=(x*(1-x)*y*(1-y))^2";
  const std::string shear = "velocity.x=y-0.5";
  const std::string mc = "scheme.name=mc";
  const std::string ultimate5 = "scheme.name=ultimate5";
  const std::string mp5 = "scheme.name=mp5";
  const std::string ratio = "tracer.form=ratio";
  const std::string walls = "boundary={x='wall',y='wall'}";
  const std::string open = "boundary={x='open',y='open'}";
  static const std::vector<BenchCase> cases{
      {"x", "flow along x", 2, {u}},
      {"y", "flow along y", 2, {v}},
      {"oblique", "oblique flow", 2, {u, v}},
      {"varying", "varying flow", 2, {swirl}},
      {"walls", "varying flow, walls", 2, {swirl, walls}},
      {"oblique-3d", "oblique flow, 3D", 3, {u, v, w}},
      {"mc", "mc, oblique flow", 2, {u, v, mc}},
      {"mc-varying", "mc, varying flow", 2, {swirl, mc}},
      {"reversed", "oblique flow, reversed", 2, {"velocity={x=-1,y=-0.7}"}, false},
      {"open", "varying flow, open", 2, {swirl, open}, false},
      {"varying-x", "varying flow along x", 2, {shear}, false},
      {"varying-3d", "varying flow, 3D", 3, {shear, v, w}, false},
      {"minmod", "minmod, oblique flow", 2, {u, v, "scheme.name=minmod"}, false},
      {"vanleer", "vanleer, oblique flow", 2, {u, v, "scheme.name=vanleer"}, false},
      {"superbee", "superbee, oblique flow", 2, {u, v, "scheme.name=superbee"}, false},
      {"mc-x", "mc, flow along x", 2, {u, mc}, false},
      {"mc-3d", "mc, oblique flow, 3D", 3, {u, v, w, mc}, false},
      {"mc-varying-3d", "mc, varying flow, 3D", 3, {shear, v, w, mc}, false},
      {"vanleer-varying", "vanleer, varying flow", 2, {swirl, "scheme.name=vanleer"}, false},
      {"mc-walls", "mc, varying flow, walls", 2, {swirl, mc, walls}, false},
      {"mc-open", "mc, varying flow, open", 2, {swirl, mc, open}, false},
      {"mc-winds",
       "mc, varying flow, a wind grid",
       2,
       {swirl, mc, "boundary.y=wall", "grid.cells=[1440,720]"},
       false},
      {"mc-varying-x", "mc, varying flow along x", 2, {shear, mc}, false},
      {"ratio", "varying flow, ratio", 2, {swirl, ratio}, false},
      {"mc-ratio", "mc, varying flow, ratio", 2, {swirl, mc, ratio}, false},
      {"ultimate5", "ultimate5, oblique flow", 2, {u, v, ultimate5}, false},
      {"mp5", "mp5, oblique flow", 2, {u, v, mp5}, false},
      {"ultimate5-varying", "ultimate5, varying flow", 2, {swirl, ultimate5}, false},
      {"mp5-varying", "mp5, varying flow", 2, {swirl, mp5}, false},
      {"ultimate5-varying-3d", "ultimate5, varying flow, 3D", 3, {shear, v, w, ultimate5}, false},
      {"mp5-varying-3d", "mp5, varying flow, 3D", 3, {shear, v, w, mp5}, false},
  };
  return cases;
}

AdvectionTiming time_advection(const BenchCase& which, const BenchOptions& options,
                               const Team& team) {
  const Index side_3d = team.on_gpus() ? 512 : 256;
  AdvectionDeck deck = deck_of(which, which.dimensions == 3 ? side_3d : 4096, options.side);
  // A short run is checked against the reference, and tells how many steps to time.
  const Numerics outline = outline_numerics(deck);
  const Plan plan = Plan::make(outline, which.dimensions, team, options.plan);
  deck.time.steps = 2 * plan.depth + 1;
  RunOptions checked;
  checked.plan = options.plan;
  checked.verify = options.verify;
  checked.quiet = true;
  AdvectionTiming timing{run(deck, checked, team)};

  // The timed steps go through the solver that `run` uses, which is loaded only once.
  const Problem problem = Problem::from(deck, team.ranks());
  const DeckField field(deck.initial, deck.grid);
  const Source initial = [&](const Box& box) { return field.sample(box); };
  PlanOptions one_step = options.plan;
  one_step.steps_per_pass = 1;
  const Plan baseline_plan = Plan::make(outline, which.dimensions, team, one_step);
  std::vector<double> bytes = plan.device_bytes(outline);
  std::ranges::transform(bytes, baseline_plan.device_bytes(outline), bytes.begin(), std::plus());
  team.require_memory(bytes, 2 * plan.host_bytes());

  Solver fused(problem, plan, team, initial);
  std::optional<Solver> unfused;
  std::optional<PlainLoop> plain;
  if (team.on_gpus()) unfused.emplace(problem, baseline_plan, team, initial);
  if (!team.on_gpus()) plain.emplace(problem, initial, team);

  const auto cells = static_cast<double>(deck.grid.box().volume());
  const auto rate_of = [&](Solver& timed, Index steps) {
    team.ranks().barrier();
    return cells * static_cast<double>(steps) /
           team.ranks().max(seconds_of([&] { timed.advance(0, steps); }));
  };
  const auto baseline_for = [&](Index steps) {
    return plain ? plain->rate(steps) : rate_of(*unfused, steps);
  };
  const auto steps_at = [&](double rate, Index multiple) {
    return round_up(static_cast<Index>(options.seconds * rate / cells) + 1, multiple);
  };
  const Index baseline_steps = steps_at(baseline_for(4), 2);
  const Index solver_steps = steps_at(rate_of(fused, plan.depth), plan.depth);

  // In turn, so that whatever else the machine is doing falls on both.
  std::vector<double> solver;
  std::vector<double> baseline;
  for (Index i = 0; i < options.repeats; ++i) {
    baseline.push_back(baseline_for(baseline_steps));
    solver.push_back(rate_of(fused, solver_steps));
  }
  timing.solver = median(solver);
  timing.baseline = median(baseline);
  const Stencil stencil = Stencil::of(outline);
  timing.baseline_bytes = bytes_per_update(stencil, plain && stencil.limited());
  return timing;
}

}  // namespace windward
