#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "backend/device.hpp"

namespace windward {

/// What a worker claims.
struct Claim {
  /// The worker's number among all ranks' workers, which is also its tile's.
  int worker = 0;
  /// A CUDA ordinal; without one, the worker's own core.
  std::optional<int> gpu;
};

/// Makes that GPU current for the calling thread.
std::unique_ptr<Device> claim_device(const Claim& claim);

/// Tests put their own in place of `claim_device`, to plant faults.
using DeviceFactory = std::function<std::unique_ptr<Device>(const Claim&)>;

}  // namespace windward
