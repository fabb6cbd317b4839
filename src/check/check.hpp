#pragma once

#include "check/finding.hpp"
#include "team/team.hpp"

namespace windward {

struct CheckOptions {
  DeviceOptions devices;
  /// Of the burn-in; without it there is none.
  std::optional<double> seconds;
  double tolerance = 0.1;
  std::vector<Finding> baseline;
};

/// Of all nodes, and the same on every rank.
struct CheckReport {
  std::vector<Finding> devices;
  std::vector<Finding> links;
};

/// Collective. No device's failure is thrown: it becomes that device's verdict.
CheckReport check_nodes(const Communicator& ranks, const CheckOptions& options,
                        const DeviceFactory& factory);

}  // namespace windward
