#pragma once

// The launchers of the GPU kernels. Each is defined beside its kernel, in a .cu file.

#include <cuda_runtime_api.h>

#include <span>

#include "backend/pass.hpp"

namespace windward::cuda {

/// Where a kernel runs, and what launch shapes need to know about the card.
struct Launch {
  cudaStream_t stream;
  int multiprocessors;
};

/// A kernel that takes several steps per pass.
struct FusedKernel {
  const char* name;
  const char* shape;
  /// The greatest depth, of at most `most_steps`, that it offers; 0 if none.
  int (*depth)(Index most_steps);
  void (*launch)(const Pass& pass, const Launch& launch);
};

/// Uniform upwind with one, two and three moving axes.
extern const FusedKernel line_kernel, strip_kernel, plane_kernel;
/// With two moving axes: limited schemes in uniform flow, and upwind in any flow.
extern const FusedKernel limited_kernel, varying_kernel;

void launch_one_step(const Pass& pass, const Launch& launch);

void launch_copy_blocks(double* to, const double* from, std::span<const BlockCopy> blocks,
                        const Launch& launch);

/// See Device::spin.
double launch_spin(double count, const Launch& launch);

}  // namespace windward::cuda
