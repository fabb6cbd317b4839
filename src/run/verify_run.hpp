#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "verify/comparison.hpp"

namespace windward {

/// What recomputing a result file found.
struct FileVerdict {
  VerifyReport verify;
  /// Empty if every stored value is right.
  std::vector<std::string> failures;
  /// What was compared, for people: "3 snapshots of 64 x 64 cells, up to step 100".
  std::string contents;
};

/// Recomputes a run's result on this rank alone, and compares every stored value.
FileVerdict verify_run(const std::filesystem::path& path);

}  // namespace windward
