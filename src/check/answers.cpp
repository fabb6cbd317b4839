#include <fmt/format.h>

#include "check/trials.hpp"
#include "reduce/reduce.hpp"
#include "run/run.hpp"

namespace windward {

// Random data, awkward weights and short runs, since a wrong last bit fades from a smooth field.
void test_answers(const Team& solo, Finding& finding) {
  using Cells = std::vector<Index>;
  const Cells plane = solo.on_gpus() ? Cells{1531, 1277} : Cells{597, 143};
  const Cells small = solo.on_gpus() ? Cells{1021, 509} : plane;
  const Cells box = solo.on_gpus() ? Cells{191, 101, 83} : Cells{61, 43, 37};
  const Flow oblique{{-1.0, 0.7, 0.0}};
  const Flow turning{{[](double /*x*/, double y, double /*z*/) { return y - 0.4; },
                      [](double x, double /*y*/, double /*z*/) { return 0.6 - x; }, 0.0}};
  const std::array<Boundary, 3> edges{Boundary::open, Boundary::wall};
  // Each with its steps.
  const std::vector<std::pair<Description, Index>> cases{
      {{.cells = plane, .flow = {{0.0, 1.0, 0.0}}}, 25},
      {{.cells = plane, .flow = {{1.0, -0.7, 0.0}}}, 25},
      {{.cells = box, .flow = {{1.0, 0.7, -0.4}}}, 7},
      {{.cells = small, .boundary = edges, .flow = turning}, 9},
      {{.cells = small, .flow = oblique, .scheme = Scheme::mc}, 5},
      {{.cells = small, .flow = oblique, .scheme = Scheme::vanleer}, 2},
      {{.cells = small, .boundary = edges, .flow = turning, .scheme = Scheme::mc}, 4}};
  const auto judge = [&](const char* what, const std::vector<std::string>& failures) {
    if (!failures.empty())
      finding.condemn(Verdict::wrong, fmt::format("in the {}, {}", what, failures.front()));
  };

  RunOptions options;
  options.verify = VerifyMode::full;
  options.quiet = true;
  std::uint64_t seed = 0;
  for (auto [problem, steps] : cases) {
    problem.initial = noise_field(grid_of(problem), ++seed, 1, 2);
    problem.cfl = 0.83;
    judge("solver", run(problem, {.steps = steps}, options, solo).failures);
  }

  const std::vector<std::string> indices{"f", "i", "j", "k"};
  const ReductionDeck deck{.shape = Cells{solo.on_gpus() ? 700'001 : 50'001},
                           .count = 3,
                           .a = {Formula("tan(i)", indices), "a"},
                           .b = {Formula("1/(i - 99.3*f - 0.1)", indices), "b"}};
  judge("reduction", reduce(deck, {}, solo).failures);
}

}  // namespace windward
