#pragma once

// NVIDIA's management library, if the driver has it. It numbers cards in its own way, so they are
// always named by UUID.

#include "core/box.hpp"
#include "devices/gpu.hpp"

namespace windward::nvml {

/// Fills in the cores, load and free memory, as far as they are known.
void describe(Gpu& gpu);

/// Whether any process has a context on the card.
bool in_use(const std::string& uuid);

/// "580.65.06"
std::optional<std::string> driver_version();

struct Health {
  std::optional<int> celsius;
  /// Whether the clock is being held down: by the power limit, which is usual under full load, or
  /// by heat or the hardware's own brake, which is not.
  std::optional<bool> power_capped, throttled;
  /// Since the driver was loaded.
  std::optional<Index> corrected_errors, uncorrected_errors;
};
Health health_of(const std::string& uuid);

}  // namespace windward::nvml
