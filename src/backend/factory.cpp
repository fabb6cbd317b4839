#include "backend/factory.hpp"

#include "backend/cpu/cpu_device.hpp"
#include "core/error.hpp"
#ifdef WINDWARD_WITH_CUDA
#include "backend/cuda/cuda_device.hpp"
#endif

namespace windward {

std::unique_ptr<Device> claim_device(const Claim& claim) {
  if (!claim.gpu) return cpu::make_device();
#ifdef WINDWARD_WITH_CUDA
  return cuda::make_device(*claim.gpu);
#else
  throw MachineError("this build has no CUDA back end; build again with nvcc on PATH");
#endif
}

}  // namespace windward
