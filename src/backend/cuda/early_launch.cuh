#pragma once

// From compute capability 9.0, a kernel's blocks can take their places while the kernel before it
// finishes. That closes the gap between two passes, which is 2% of a pass over 4096 x 4096 cells.

#include "backend/cuda/kernels.hpp"

namespace windward::cuda {

/// A kernel that is launched early calls this before it touches global memory.
__device__ inline void await_kernel_before() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();  // the next may take its places in turn
  cudaGridDependencySynchronize();
#endif
}

template <class Kernel, class... Arguments>
void launch_early(Kernel kernel, Index blocks, int threads, std::size_t shared_bytes,
                  const Launch& launch, const Arguments&... arguments) {
  // The code decides, not the card: a new card may be running code for an old one, which does not
  // wait.
  cudaFuncAttributes compiled{};
  cudaFuncGetAttributes(&compiled, kernel);
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = dim3(blocks),
                                  .blockDim = dim3(threads),
                                  .dynamicSmemBytes = shared_bytes,
                                  .stream = launch.stream,
                                  .attrs = &early,
                                  .numAttrs = compiled.ptxVersion >= 90 ? 1U : 0U};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace windward::cuda
