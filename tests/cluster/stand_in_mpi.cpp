// Preloaded, this gives the answers of an MPI that was built with CUDA. The rest of MPI is real.
//
// Built with WINDWARD_AS_MPICH, it is MPICH 3.4, which supports CUDA if WINDWARD_MPI_CUDA is set.
// Otherwise it is Open MPI, whose answer is always yes, and these apply:
//
//   WINDWARD_MPI_CUDA=1       opal_cuda_support is on
//   WINDWARD_MPI_LAYER=NAME   it seems to have chosen this transport, such as ucx or cm/psm2
//   WINDWARD_MPI_MAJOR=5      and to be of this version
//   WINDWARD_UCX_CUDA=MINOR   UCX seems to be 1.MINOR, with CUDA

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

#ifdef WINDWARD_AS_MPICH

int MPIX_GPU_query_support(int kind, int* supported) {
  *supported = kind == 0 && std::getenv("WINDWARD_MPI_CUDA") != nullptr ? 1 : 0;
  return 0;
}

int MPIX_Query_cuda_support() { std::abort(); }

#else

int MPIX_Query_cuda_support() {
  *static_cast<bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support")) =
      std::getenv("WINDWARD_MPI_CUDA") != nullptr;
  const char* const layer = std::getenv("WINDWARD_MPI_LAYER");
  if (layer == nullptr) return 1;

  // Offsets in mca_base_component_t.
  constexpr int major_at = 28;
  constexpr int name_at = 84;
  constexpr int name_size = 64;
  auto* const chosen = static_cast<char*>(dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component"));
  const char* const major = std::getenv("WINDWARD_MPI_MAJOR");
  *reinterpret_cast<int*>(chosen + major_at) = major == nullptr ? 4 : std::atoi(major);
  const std::string names = layer;
  const std::size_t slash = names.find('/');
  std::strncpy(chosen + name_at, names.substr(0, slash).c_str(), name_size - 1);
  if (slash != std::string::npos) {
    auto* const below = static_cast<char*>(std::calloc(1, 1024));
    std::memcpy(below, chosen, name_at);
    std::strncpy(below + name_at, layer + slash + 1, name_size - 1);
    *static_cast<char**>(dlsym(RTLD_DEFAULT, "ompi_mtl_base_selected_component")) = below;
  }
  return 1;
}

void ucp_get_version(unsigned* major, unsigned* minor, unsigned* release) {
  reinterpret_cast<decltype(&ucp_get_version)>(dlsym(RTLD_NEXT, "ucp_get_version"))(major, minor,
                                                                                    release);
  if (const char* given = std::getenv("WINDWARD_UCX_CUDA")) *minor = std::atoi(given);
}

signed char ucp_context_query(void* context, std::uint64_t* attributes) {
  const auto status = reinterpret_cast<decltype(&ucp_context_query)>(
      dlsym(RTLD_NEXT, "ucp_context_query"))(context, attributes);
  // Where the real one has reported host memory, CUDA's is the next bit.
  if (std::getenv("WINDWARD_UCX_CUDA") != nullptr && (attributes[0] & 4) != 0)
    attributes[3] |= (attributes[3] & 1) << 1;
  return status;
}

#endif
}
// NOLINTEND(readability-identifier-naming)
