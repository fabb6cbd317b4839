#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/rehearse.hpp"
#include "app/shared_options.hpp"
#include "app/shared_reports.hpp"
#include "app/table.hpp"
#include "bench/advection.hpp"
#include "bench/ceilings.hpp"
#include "bench/reduction.hpp"
#include "comm/progress.hpp"
#include "core/text.hpp"

namespace windward {
namespace {

struct Ceilings {
  /// Bytes and fused multiply-adds per second.
  double bandwidth;
  double fma_rate;
};

Ceilings measure_ceilings(const Team& team, Outcome& outcome) {
  // Far more than any cache holds, on a card or on a socket.
  const Index count = (Index{1} << (team.on_gpus() ? 27 : 26)) / team.size();
  const Ceilings ceilings{measure_copy_bandwidth(team, count), measure_fma_rate(team)};
  Table lines("ll");
  lines.add({"Backend", team_text(team)});
  lines.add({"Device", team.roster().front().model});
  lines.add({"Copy", giga_text(ceilings.bandwidth) + " GB/s, read and written"});
  lines.add({"FP64", giga_text(ceilings.fma_rate) + " G fused multiply-adds/s"});
  outcome.summary = lines.text();
  outcome.json = team_json(team)
                     .set("model", team.roster().front().model)
                     .set("copy_bytes_per_second", ceilings.bandwidth)
                     .set("fma_per_second", ceilings.fma_rate);
  return ceilings;
}

/// Known for uniform upwind only: one operation for the cell, and one for each moving axis.
std::optional<double> arithmetic_limit(const Numerics& numerics, const Ceilings& ceilings) {
  if (!numerics.uniform || numerics.scheme != Scheme::upwind) return {};
  return ceilings.fma_rate / (1 + numerics.moving_axes());
}

void bench_advection(const std::vector<BenchCase>& cases, const BenchOptions& options,
                     const Team& team, const Ceilings& ceilings, Outcome& outcome) {
  if (cases.empty()) return;
  Table table("lrrrrrrl");
  table.add({"G updates/s", "cells", "roofline", team.on_gpus() ? "one step" : "plain loop",
             "solver", "gain", "FP64 limit", "kernel"});
  Json list = Json::list();
  Progress progress(team.ranks(), "case", 0, std::ssize(cases));
  Index done = 0;
  for (const BenchCase& which : cases) {
    const auto [run, solver, baseline, baseline_bytes] = time_advection(which, options, team);
    const double roofline = ceilings.bandwidth / baseline_bytes;
    const auto limit = arithmetic_limit(run.numerics, ceilings);
    table.add({which.description, shape_text(run.grid.cells, which.dimensions), giga_text(roofline),
               giga_text(baseline), giga_text(solver), fmt::format("{:.1f}x", solver / baseline),
               limit ? giga_text(*limit) : "",
               fmt::format("{}, {}", run.kernel.name, count_text(run.kernel.depth, "step"))});
    list.append(
        Json::object({{"name", which.name},
                      {"cells", Json::list(std::span(run.grid.cells).first(which.dimensions))},
                      {"roofline", roofline},
                      {"baseline", baseline},
                      {"solver", solver},
                      {"arithmetic_limit", limit},
                      {"kernel", run.kernel.name},
                      {"steps_per_pass", run.kernel.depth},
                      {"verify", verify_json(run.verify)}}));
    for (const std::string& failure : run.failures) {
      outcome.failures.push_back(fmt::format("{}: {}", which.description, failure));
    }
    progress.show(++done);
  }
  outcome.summary += "\n" + table.text();
  outcome.json.set("advection", list);
}

void bench_reductions(Index count, const Team& team, Outcome& outcome) {
  Table table("lrrrl");
  table.add({"G products/s, of " + count_text(count), "exact", "baseline", "ratio", ""});
  Json list = Json::list();
  for (const auto& [name, description, exact, baseline, baseline_name, right] :
       time_reductions(count, team)) {
    table.add({description, giga_text(exact), baseline ? giga_text(*baseline) : "",
               baseline ? fmt::format("{:.2f}x", exact / *baseline) : "",
               baseline ? baseline_name : "cuBLAS was not found"});
    list.append(Json::object({{"name", name},
                              {"values", count},
                              {"exact", exact},
                              {"baseline", baseline},
                              {"baseline_name", baseline_name}}));
    if (!right)
      outcome.failures.push_back(description + ": the sum differs from the serial reference");
  }
  outcome.summary += "\n" + table.text();
  outcome.json.set("reduction", list);
}

class BenchCommand final : public Command {
 public:
  [[nodiscard]] const char* name() const override { return "bench"; }
  [[nodiscard]] const char* summary() const override {
    return "Measure the kernels beside the hardware's limits and plain baselines";
  }

  void declare(Arguments& arguments) override {
    std::vector<const char*> names{"all", "reduce"};
    for (const BenchCase& which : advection_cases()) names.push_back(which.name);
    arguments.option("--case", "LIST", fmt::format("Any of {}", fmt::join(names, ", ")),
                     [this, names](const std::string& text) {
                       for (const std::string& name : Arguments::parse_list(text)) {
                         wanted_.emplace_back(names[Arguments::parse_choice(name, names)]);
                       }
                     });
    arguments.whole("--cells", options_.side, 8, 1 << 17,
                    "Along each axis (default: 4096; in 3D, 512 on GPUs and 256 on CPUs)");
    arguments.whole("--values", values_, 1, Products::longest,
                    "In each dot product (default: 2^28)");
    arguments.option("--seconds", "S", "About how long each timed run lasts (default: 0.25)",
                     [this](const std::string& text) {
                       options_.seconds = std::min(Arguments::parse_positive(text), 1e6);
                     });
    arguments.whole("--repeats", repeats_, 1, 1000, "Timed runs for each median (default: 3)");
    arguments.choice("--verify", options_.verify, verify_names,
                     "How a first run of each case is checked (default: sampled)");
    rehearsal_.declare(arguments);
    team_.declare(arguments);
    declare_plan_options(arguments, options_.plan);
  }

  Outcome execute(const Context& context) override {
    options_.repeats = repeats_.value_or(options_.repeats);
    std::vector<BenchCase> cases = advection_cases();
    std::erase_if(cases, [&](const BenchCase& which) { return !wants(which.name, which.usual); });
    if (rehearsal_.given()) {
      team_.default_to_one_worker();
      return rehearsal_.execute(cases, options_, team_.assemble(context));
    }

    const Team team = team_.assemble(context);
    Outcome outcome;
    const Ceilings ceilings = measure_ceilings(team, outcome);
    bench_advection(cases, options_, team, ceilings, outcome);
    if (wants("reduce", true)) bench_reductions(values_.value_or(Index{1} << 28), team, outcome);
    if (!outcome.failures.empty()) outcome.code = ExitCode::failed;
    return outcome;
  }

 private:
  [[nodiscard]] bool wants(const std::string& name, bool usual) const {
    if (wanted_.empty()) return rehearsal_.given() ? name == "oblique" : usual;
    return std::ranges::count(wanted_, name) + std::ranges::count(wanted_, "all") > 0;
  }

  std::vector<std::string> wanted_;
  std::optional<Index> repeats_, values_;
  BenchOptions options_;
  RehearsalArguments rehearsal_;
  TeamArguments team_;
};

}  // namespace

std::unique_ptr<Command> make_bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace windward
