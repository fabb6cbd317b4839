#include <fmt/format.h>

#include "check/trials.hpp"
#include "reduce/reduce.hpp"

namespace windward {

// Random data, awkward weights and short runs, since a wrong last bit fades from a smooth field.
void test_answers(const Team& solo, Finding& finding) {
  const std::string plane = solo.on_gpus() ? "grid.cells=[1531,1277]" : "grid.cells=[597,143]";
  const std::string small = solo.on_gpus() ? "grid.cells=[1021,509]" : plane;
  const std::string box = solo.on_gpus() ? "grid.cells=[191,101,83]" : "grid.cells=[61,43,37]";
  const std::vector<std::vector<std::string>> cases{
      {plane, "velocity.y=1", "time.steps=25"},
      {plane, "velocity={x=1,y=-0.7}", "time.steps=25"},
      {box, "velocity={x=1,y=0.7,z=-0.4}", "time.steps=7"},
      {small, "velocity={x='y-0.4',y='0.6-x'}", "boundary={x='open',y='wall'}", "time.steps=9"},
      {small, "velocity={x=-1,y=0.7}", "scheme.name=mc", "time.steps=5"},
      {small, "velocity={x=-1,y=0.7}", "scheme.name=vanleer", "time.steps=2"},
      {small, "velocity={x='y-0.4',y='0.6-x'}", "boundary.y=wall", "scheme.name=mc",
       "time.steps=4"}};
  const auto judge = [&](const char* what, const std::vector<std::string>& failures) {
    if (!failures.empty())
      finding.condemn(Verdict::wrong, fmt::format("in the {}, {}", what, failures.front()));
  };

  RunOptions options;
  options.verify = VerifyMode::full;
  options.quiet = true;
  std::uint64_t seed = 0;
  for (const std::vector<std::string>& settings : cases) {
    AdvectionDeck deck =
        parse_advection(Deck("initial.q = 0\ntime.cfl = 0.83", "check", ""), settings);
    deck.initial.source = Noise{++seed, 1, 2};
    judge("solver", run(deck, options, solo).failures);
  }

  const ReductionDeck deck = parse_reduction(Deck(
      fmt::format("reduce = {{shape = [{}], count = 3, a = 'tan(i)', b = '1/(i - 99.3*f - 0.1)'}}",
                  solo.on_gpus() ? 700'001 : 50'001),
      "check", ""));
  judge("reduction", reduce(deck, {}, solo).failures);
}

}  // namespace windward
