#include <fmt/format.h>

#include "backend/cuda/runtime.hpp"
#include "devices/detect.hpp"

namespace windward {
namespace {

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

std::string why_none(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorNoDevice || status == cudaSuccess) return "no GPU is visible";
  return cudaGetErrorString(status);
}

}  // namespace

GpuInventory detect_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
    return {{}, why_none(status)};
  }
  GpuInventory inventory;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    WINDWARD_CUDA(cudaGetDeviceProperties(&properties, ordinal));
    inventory.gpus.push_back({ordinal, uuid_text(properties.uuid), properties.name});
  }
  return inventory;
}

double free_gpu_bytes(int ordinal) {
  cuda::make_current(ordinal);
  std::size_t free = 0;
  std::size_t total = 0;
  WINDWARD_CUDA(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free);
}

}  // namespace windward
