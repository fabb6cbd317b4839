// The public functions for device memory.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "exact/products.hpp"

namespace windward {
namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw std::runtime_error(std::string("an exact sum on the GPU failed: ") +
                           cudaGetErrorString(status));
}

/// A function of the driver. Unlike the runtime's, these never open a context of their own accord,
/// which for a thread that has chosen no GPU would be on GPU 0. Gives null without a driver.
template <class Function>
Function* from_driver(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
}

int gpu_holding(const double* data) {
  static auto* const describe =
      from_driver<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  if (describe == nullptr) check(cudaErrorInsufficientDriver);
  unsigned type = 0;
  int gpu = 0;
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&type, &gpu};
  // Managed memory counts as the device's. A driver that nobody has started holds none of either.
  describe(wanted.size(), wanted.data(), answers.data(), reinterpret_cast<CUdeviceptr>(data));
  if (type != CU_MEMORYTYPE_DEVICE)
    throw std::invalid_argument("a DeviceSpan points to host memory; pass a std::span instead");
  return gpu;
}

/// Gives the thread its former context back, or none if it had none.
class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu) {
    static auto* const get = from_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    get(&former_);
    check(cudaSetDevice(gpu));
  }
  ~CurrentGpu() {
    static auto* const set = from_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    set(former_);
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  CUcontext former_ = nullptr;
};

}  // namespace

Accumulator accumulate_on_gpu(const double* a, const double* b, std::int64_t length,
                              CUstream_st* stream) {
  Accumulator sum;
  if (length == 0) return sum;
  const int gpu = gpu_holding(b);
  if (a != nullptr && gpu_holding(a) != gpu)
    throw std::invalid_argument("the two arrays are on different GPUs");
  const CurrentGpu current(gpu);
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu));

  Accumulator::Words words{};
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, sizeof words, stream));
  const auto release = [stream](void* held) { cudaFreeAsync(held, stream); };
  const std::unique_ptr<void, decltype(release)> owner(memory, release);

  for (std::int64_t first = 0; first < length; first += Products::longest) {
    const Products part{a == nullptr ? nullptr : a + first, b + first, 1,
                        std::min(Products::longest, length - first),
                        static_cast<std::int64_t*>(memory)};
    check(static_cast<cudaError_t>(launch_products(part, stream, multiprocessors)));
    check(cudaMemcpyAsync(words.data(), memory, sizeof words, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    sum.merge(Accumulator(words));
  }
  return sum;
}

}  // namespace windward
