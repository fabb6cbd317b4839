// Blends two levels of a changing flow, at the speed of memory.

#include "backend/cell.hpp"
#include "backend/cuda/early_launch.cuh"

namespace windward::cuda {
namespace {

constexpr int threads = 256;

/// The levels are read once in a while, so they must not push the field out of the cache.
__global__ void __launch_bounds__(threads)
    blend(double2* to, const double2* earlier, const double2* later, double weight, Index pairs) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  await_kernel_before();
  if (i >= pairs) return;
  const double2 a = __ldcs(earlier + i);
  const double2 b = __ldcs(later + i);
  to[i] = {blended(a.x, b.x, weight), blended(a.y, b.y, weight)};
}

}  // namespace

void launch_blend(std::span<double> to, const double* earlier, const double* later, double weight,
                  const Launch& launch) {
  const Index pairs = std::ssize(to) / 2;
  launch_early(blend, divide_up(pairs, threads), threads, 0, launch,
               reinterpret_cast<double2*>(to.data()), reinterpret_cast<const double2*>(earlier),
               reinterpret_cast<const double2*>(later), weight, pairs);
}

}  // namespace windward::cuda
