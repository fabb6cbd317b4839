#include "run/advice.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace windward {

std::vector<std::string> advice_on(const AdvectionDeck& deck, const Problem& problem) {
  std::vector<std::string> warnings;
  const Schedule& schedule = problem.schedule;
  const Grid& grid = problem.grid;

  constexpr double round_off = 1e-9;
  for (int axis = 0; axis < 2; ++axis) {
    if (problem.survey.clash[axis] <= round_off * problem.survey.forward.rate) continue;
    const bool wall = problem.numerics.boundary[axis] == Boundary::wall;
    warnings.push_back(
        fmt::format("the stream function {} along {}, so the flow converges or diverges "
                    "there; make it {}, or set boundary.{} = \"open\"",
                    wall ? "crosses the wall" : "breaks at the periodic edge", axis_names[axis],
                    wall ? "constant along the wall" : "periodic", axis_names[axis]));
  }

  // Left to itself, the tracer in a converging cell would grow by e to this power.
  constexpr double most_growth = 5;
  const Outflow& convergence = problem.survey.trap;
  if (convergence.rate * schedule.time(schedule.steps) > most_growth &&
      !deck.velocity.streamfunction && deck.settings.form == Form::density) {
    warnings.push_back(fmt::format(
        "the flow is strongly divergent: at cell {} it would compress the tracer "
        "e-fold in a time of {:.3g}, and the run lasts {:g}; q is a density, and will "
        "pile up where the flow converges or meets a wall, unless tracer.form = \"ratio\"",
        cell_text(convergence.cell, grid.dimensions), 1 / convergence.rate,
        schedule.time(schedule.steps)));
  }

  constexpr Index most_crossings = 1000;
  const Index longest = std::ranges::max(grid.cells);
  if (deck.timing.steps != schedule.steps && schedule.steps > most_crossings * longest) {
    warnings.push_back(
        fmt::format("{} of dt = {:g} are very many for a grid {} cells across; check the units of "
                    "the grid, the velocity and time.end",
                    count_text(schedule.steps, "step"), schedule.dt, count_text(longest)));
  }
  return warnings;
}

}  // namespace windward
