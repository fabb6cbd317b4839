#include "solver/run.hpp"

#include "app/run_report.hpp"
#include "app/shared_options.hpp"
#include "app/shared_reports.hpp"

namespace windward {
namespace {

class RunCommand final : public Command {
 public:
  [[nodiscard]] const char* name() const override { return "run"; }
  [[nodiscard]] const char* summary() const override {
    return "Advect a field, write HDF5, and compare with the serial reference";
  }

  void declare(Arguments& arguments) override {
    deck_.declare(arguments);
    team_.declare(arguments);
    declare_plan_options(arguments, options_.plan);
  }

  Outcome execute(const Context& context) override {
    static_cast<JobOptions&>(options_) = deck_.job();
    AdvectionDeck deck = parse_advection(deck_.read(context.ranks), deck_.overrides);
    const Team team = team_.assemble(context);

    RunReport report = run(std::move(deck), options_, team);
    count_from_start(report.seconds, context);
    return {report.status == Status::ok ? ExitCode::ok : ExitCode::failed,
            run_summary(report, options_, team), run_json(report, options_, team), report.failures};
  }

 private:
  DeckArguments deck_;
  TeamArguments team_;
  RunOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace windward
