// The public functions for device memory.

#include <cuda_runtime_api.h>

#include <algorithm>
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

int gpu_holding(const double* data) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, data));
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    throw std::invalid_argument("a DeviceSpan points to host memory; pass a std::span instead");
  }
  return attributes.device;
}

class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu) {
    check(cudaGetDevice(&former_));
    check(cudaSetDevice(gpu));
  }
  ~CurrentGpu() { cudaSetDevice(former_); }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;

 private:
  int former_ = 0;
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
