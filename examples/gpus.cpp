// Each OpenMP thread claims a GPU and sums a buffer of its own there. The sums merge without
// rounding, so the total has the same bits on any number of GPUs.

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <windward/exact.hpp>

namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::_Exit(1);
}

}  // namespace

int main() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("There is no GPU.");
    return 77;
  }
  std::vector<double> values(10'000'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::tan(static_cast<double>(i));

  windward::Accumulator total;
#pragma omp parallel for num_threads(gpus)
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const std::size_t first = values.size() * gpu / gpus;
    const std::size_t count = values.size() * (gpu + 1) / gpus - first;
    void* buffer = nullptr;
    check(cudaSetDevice(gpu));
    check(cudaMalloc(&buffer, count * sizeof(double)));
    check(cudaMemcpy(buffer, &values[first], count * sizeof(double), cudaMemcpyHostToDevice));

    const windward::DeviceSpan share(static_cast<const double*>(buffer), count);
    const windward::Accumulator mine = windward::accumulate_products(share, share);
    check(cudaFree(buffer));
#pragma omp critical
    total.merge(mine);
  }

  const double serial = windward::exact_dot(values, values);
  std::printf("%d GPUs: %.17g\nthe host: %.17g\n", gpus, total.value(), serial);
  return total.value() == serial ? 0 : 1;
}
