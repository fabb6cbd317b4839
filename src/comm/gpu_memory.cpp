#include "comm/gpu_memory.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace windward {
namespace {

bool mpi_says_so() {
  // Open MPI and MPICH have this function, if they know of CUDA at all. Cray's has the variable.
  if (auto* const query =
          reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support")))
    return query() == 1;
  const char* const cray = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return cray != nullptr && std::string_view(cray) == "1";
}

}  // namespace

bool takes_gpu_memory(const Communicator& ranks) {
  return ranks.size() > 1 && !ranks.any(!mpi_says_so());
}

}  // namespace windward
