#pragma once

// Memory takes about as long to answer as a warp takes over several rows, and the fused kernels
// have no registers to spare for loads in flight. So rows wait in shared memory, where asynchronous
// copies put them.

#include <cuda_pipeline_primitives.h>

#include "backend/cuda/warp.cuh"

namespace windward::cuda {

/// A warp's queue, in shared memory. Each entry is `Rows` rows of `Width` cells for every lane.
/// Entries are numbered, and `Ahead` of them are on their way when one is taken.
template <int Width, int Rows, int Ahead>
class RowQueue {
 public:
  /// `rows` point to the calling lane's runs. The lanes copy side by side, whoever's cells they
  /// are.
  __device__ void request(unsigned entry, const std::array<const double*, Rows>& rows) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const double* const from = rows[r] - threadIdx.x * (Width - 2);
#pragma unroll
      for (int i = 0; i < pairs; i += warp_size) {
        __pipeline_memcpy_async(&slots_[entry % slots][r][i + threadIdx.x], from + 2 * i,
                                sizeof(double2));
      }
    }
    __pipeline_commit();
  }

  /// Call it after requesting entry + Ahead.
  __device__ std::array<Run<Width>, Rows> take(unsigned entry) const {
    __pipeline_wait_prior(Ahead);
    if constexpr (Width > 2) __syncwarp();
    std::array<Run<Width>, Rows> runs;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
#pragma unroll
      for (int j = 0; j < Width; j += 2) {
        const double2 pair = slots_[entry % slots][r][(threadIdx.x * Width + j) / 2];
        runs[r][j] = pair.x;
        runs[r][j + 1] = pair.y;
      }
    }
    return runs;
  }

  /// No copy may outlive its block.
  __device__ void drain() const { __pipeline_wait_prior(0); }

 private:
  static constexpr int pairs = warp_size * Width / 2;
  /// One more for the entry in hand, and one for the last, which another lane may still be reading.
  static constexpr int slots = Ahead + 2;

  double2 slots_[slots][Rows][pairs];
};

}  // namespace windward::cuda
