#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace windward {

struct Gpu {
  /// As this process numbers it. Other ranks may number it otherwise; the UUID is the same for all.
  int ordinal = 0;
  std::string uuid;
  std::string name;
};

struct GpuInventory {
  std::vector<Gpu> gpus;
  /// Why there are none, if so.
  std::string reason;
};

/// Lists the GPUs that this process can see, without opening a context on any.
GpuInventory detect_gpus();

/// The memory free on a GPU that this process has claimed.
double free_gpu_bytes(int ordinal);

}  // namespace windward
