windward_library(devices COLD decide.cpp host.cpp nvml.cpp topology.cpp PUBLIC windward_backend
                 PRIVATE hwloc::hwloc)
if(WINDWARD_WITH_CUDA)
  target_sources(windward_devices PRIVATE detect_cuda.cpp)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  target_compile_definitions(windward_devices PRIVATE WINDWARD_CUDA_ARCHITECTURES="${architectures}")
else()
  target_sources(windward_devices PRIVATE detect_none.cpp)
endif()
