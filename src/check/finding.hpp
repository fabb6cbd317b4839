#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "devices/nvml.hpp"

namespace windward {

enum class Verdict { ok, wrong, slow, unusable, missing };
inline constexpr std::array verdict_names{"ok", "wrong", "slow", "unusable", "missing"};

struct BurnIn {
  double bytes = 0;
  Index passes = 0;
  /// The worst seen meanwhile. Errors are those that arose meanwhile.
  nvml::Health health;
};

/// What `check` found of one device, or of one link.
struct Finding {
  std::string host;
  /// A UUID or "cpu"; for a link, its two ends.
  std::string device;
  /// Speeds are compared between findings of one model.
  std::string model;
  int rank = 0;
  int thread = 0;

  Verdict verdict = Verdict::ok;
  std::string reason;
  /// The best seen of each, by its name in the JSON.
  std::map<std::string, double> rates;
  std::optional<BurnIn> burn_in;

  /// The first fault found stands.
  void condemn(Verdict found, const std::string& why) {
    if (verdict != Verdict::ok) return;
    verdict = found;
    reason = why;
  }
  void note_rate(const std::string& name, double rate) {
    rates[name] = std::max(rates[name], rate);
  }
  auto members() {
    return std::tie(host, device, model, rank, thread, verdict, reason, rates, burn_in);
  }
};

/// The rates, and how people know them.
struct RateName {
  const char* key;
  const char* label;
  const char* unit;
};
inline constexpr RateName memory_rate{"memory_bytes_per_second", "memory", "GB/s"};
inline constexpr RateName fma_rate{"fma_per_second", "FP64", "G FMA/s"};
inline constexpr RateName upload_rate{"upload_bytes_per_second", "upload", "GB/s"};
inline constexpr RateName download_rate{"download_bytes_per_second", "download", "GB/s"};
inline constexpr RateName link_rate{"bytes_per_second", "link", "GB/s"};
inline constexpr std::array rate_names{memory_rate, fma_rate, upload_rate, download_rate,
                                       link_rate};

/// Marks as slow whatever is more than `tolerance`, a fraction, below the median of its model:
/// among the findings themselves, or in the baseline.
void judge_speeds(std::vector<Finding>& findings, const std::vector<Finding>& baseline,
                  double tolerance);

/// The devices and links that were `ok` in the output of an earlier `check --json`. Throws an
/// InputError if the file is not that.
std::vector<Finding> read_baseline(const std::string& path);

}  // namespace windward
