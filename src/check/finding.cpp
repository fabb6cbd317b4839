#include "check/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace windward {
namespace {

/// By model and rate. Of an even number the upper is taken, so that the slower of two is named.
std::map<std::pair<std::string, std::string>, double> medians_of(
    const std::vector<Finding>& findings) {
  std::map<std::pair<std::string, std::string>, std::vector<double>> all;
  for (const Finding& finding : findings) {
    for (const auto& [name, rate] : finding.rates) {
      if (finding.verdict == Verdict::ok) all[{finding.model, name}].push_back(rate);
    }
  }
  std::map<std::pair<std::string, std::string>, double> medians;
  for (auto& [key, rates] : all) {
    std::ranges::sort(rates);
    medians[key] = rates[rates.size() / 2];
  }
  return medians;
}

}  // namespace

void judge_speeds(std::vector<Finding>& findings, const std::vector<Finding>& baseline,
                  double tolerance) {
  for (const auto& [source, medians] : {std::pair("median of its kind", medians_of(findings)),
                                        {"baseline", medians_of(baseline)}}) {
    for (Finding& finding : findings) {
      for (const RateName& name : rate_names) {
        const auto median = medians.find({finding.model, name.key});
        const auto rate = finding.rates.find(name.key);
        if (median == medians.end() || rate == finding.rates.end() ||
            rate->second >= (1 - tolerance) * median->second)
          continue;
        finding.condemn(Verdict::slow, fmt::format("{} is {:.4g} {}, {:.0f}% below the {}, {:.4g}",
                                                   name.label, rate->second / 1e9, name.unit,
                                                   100 * (1 - rate->second / median->second),
                                                   source, median->second / 1e9));
      }
    }
  }
}

std::vector<Finding> read_baseline(const std::string& path) {
  std::ifstream file(path);
  if (!file)
    throw InputError(fmt::format("cannot read the baseline {}: {}", path, std::strerror(errno)));
  std::vector<Finding> findings;
  try {
    const nlohmann::json json = nlohmann::json::parse(file);
    for (const char* list : {"devices", "links"}) {
      for (const nlohmann::json& entry : json.at(list)) {
        if (entry.at("verdict") != "ok") continue;
        Finding& finding = findings.emplace_back();
        finding.model = entry.at("model").get<std::string>();
        for (const RateName& name : rate_names) {
          if (entry.contains(name.key)) finding.rates[name.key] = entry.at(name.key).get<double>();
        }
      }
    }
  } catch (const std::exception& error) {
    throw InputError(fmt::format("the baseline {} is not the output of `windward check --json`: {}",
                                 path, error.what()));
  }
  return findings;
}

}  // namespace windward
