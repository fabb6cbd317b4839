#include "check/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/shared_reports.hpp"
#include "app/table.hpp"
#include "app/team_arguments.hpp"
#include "comm/progress.hpp"
#include "core/text.hpp"

namespace windward {
namespace {

const char* verdict_of(const Finding& finding) {
  return verdict_names[static_cast<int>(finding.verdict)];
}

/// Cores have no names of their own.
std::string name_of(const Finding& finding) {
  return finding.device == "cpu"
             ? fmt::format("cpu (rank {}, thread {})", finding.rank, finding.thread)
             : finding.device;
}

std::string details_of(const Finding& finding) {
  std::vector<std::string> parts;
  for (const RateName& name : rate_names) {
    if (finding.rates.contains(name.key))
      parts.push_back(
          fmt::format("{} {} {}", name.label, giga_text(finding.rates.at(name.key)), name.unit));
  }
  if (finding.burn_in) {
    const auto& [bytes, passes, health] = *finding.burn_in;
    parts.push_back(fmt::format("{} passes in {}", count_text(passes), bytes_text(bytes)));
    if (health.celsius) parts.push_back(fmt::format("up to {} C", *health.celsius));
    if (health.throttled)
      parts.emplace_back(*health.throttled             ? "THROTTLED"
                         : health.power_capped == true ? "at its power cap"
                                                       : "not throttled");
    if (health.corrected_errors)
      parts.push_back(fmt::format("ECC errors {} corrected and {} not", *health.corrected_errors,
                                  health.uncorrected_errors.value_or(0)));
  }
  if (!finding.reason.empty()) parts.push_back(finding.reason);
  return fmt::format("{}", fmt::join(parts, ", "));
}

Json json_of(const Finding& finding) {
  Json json = Json::object({{"host", finding.host},
                            {"device", finding.device},
                            {"model", finding.model},
                            {"rank", finding.rank},
                            {"thread", finding.thread},
                            {"verdict", verdict_of(finding)}});
  if (!finding.reason.empty()) json.set("reason", finding.reason);
  for (const auto& [name, rate] : finding.rates) json.set(name, rate);
  if (!finding.burn_in) return json;
  const auto& [bytes, passes, health] = *finding.burn_in;
  return json.set("burn_in", Json::object({{"bytes", bytes},
                                           {"passes", passes},
                                           {"celsius", health.celsius},
                                           {"power_capped", health.power_capped},
                                           {"throttled", health.throttled},
                                           {"corrected_errors", health.corrected_errors},
                                           {"uncorrected_errors", health.uncorrected_errors}}));
}

void add_findings(Outcome& outcome, const char* key, const std::vector<Finding>& findings) {
  Table table("lllll");
  Json list = Json::list();
  for (const Finding& finding : findings) {
    table.add(
        {verdict_of(finding), finding.host, name_of(finding), finding.model, details_of(finding)});
    list.append(json_of(finding));
    if (finding.verdict == Verdict::ok) continue;
    outcome.code = ExitCode::failed;
    const std::string what = finding.verdict == Verdict::missing ? "a GPU" : name_of(finding);
    outcome.failures.push_back(
        fmt::format("{} on {} is {}: {}", what, finding.host, verdict_of(finding), finding.reason));
  }
  outcome.summary += table.text();
  outcome.json.set(key, list);
}

class CheckCommand final : public Command {
 public:
  [[nodiscard]] const char* name() const override { return "check"; }
  [[nodiscard]] const char* summary() const override {
    return "Accept a node: name each GPU that is wrong, slow or missing";
  }

  void declare(Arguments& arguments) override {
    arguments.option(
        "--duration", "TIME", "Also burn in most of each card's memory for so long, such as 10m",
        [this](const std::string& text) { options_.seconds = Arguments::parse_duration(text); });
    arguments.option("--tolerance", "PERCENT",
                     "How far below its kind a device may be (default: 10%)",
                     [this](const std::string& text) {
                       const bool sign = text.ends_with('%');
                       const double value =
                           Arguments::parse_positive(text.substr(0, text.size() - (sign ? 1 : 0)));
                       if (value > 100) throw InputError("must be at most 100%");
                       options_.tolerance = sign || value >= 1 ? value / 100 : value;
                     });
    arguments.option("--baseline", "FILE", "Also compare speeds with an earlier `check --json`",
                     [this](const std::string& text) { baseline_ = text; });
    team_.declare(arguments);
  }

  Outcome execute(const Context& context) override {
    const Communicator& ranks = context.ranks;
    options_.devices = team_.options();
    std::vector<Finding> baseline;
    ranks.on_rank_0([&] {
      if (baseline_) baseline = read_baseline(*baseline_);
    });
    options_.baseline = ranks.concatenate(baseline);

    const CheckReport report = check_nodes(ranks, options_, context.factory);
    const auto unknown = [&](const Finding& device) {
      return !device.rates.empty() &&
             std::ranges::count(options_.baseline, device.model, &Finding::model) == 0;
    };
    if (const auto found = std::ranges::find_if(report.devices, unknown);
        baseline_ && found != report.devices.end()) {
      warn(ranks, fmt::format("the baseline has no {} to compare with", found->model));
    }

    Outcome outcome;
    outcome.json =
        Json::object({{"backend", options_.devices.backend == Backend::cpu ? "cpu" : "cuda"},
                      {"ranks", ranks.size()},
                      {"tolerance", options_.tolerance}});
    add_findings(outcome, "devices", report.devices);
    add_findings(outcome, "links", report.links);
    outcome.json.set("seconds", Json::object({{"total", context.clock.seconds()}}));
    return outcome;
  }

 private:
  CheckOptions options_;
  std::optional<std::string> baseline_;
  TeamArguments team_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace windward
