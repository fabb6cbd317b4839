windward_library(backend pass.cpp plain_step.cpp trace.cpp cpu/cpu_device.cpp cpu/pipeline.cpp
                 PUBLIC windward_core windward_exact)
set_target_properties(windward_backend PROPERTIES UNITY_BUILD OFF)

# The CPU kernels are compiled once for each instruction set, and one is chosen at run time. They
# are always optimised: a shared helper left out of line could be linked in its widest version.
function(windward_cpu_kernels isa)
  add_library(windward_${isa} OBJECT cpu/kernels.cpp)
  windward_configure(windward_${isa})
  target_compile_definitions(windward_${isa} PRIVATE WINDWARD_ISA=${isa})
  target_compile_options(windward_${isa} PRIVATE -O3 ${ARGN})
  target_link_libraries(windward_${isa} PRIVATE windward_core)
  target_sources(windward_backend PRIVATE $<TARGET_OBJECTS:windward_${isa}>)
endfunction()

windward_cpu_kernels(baseline) # which on aarch64 is NEON
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  windward_cpu_kernels(avx2 -mavx2 -mfma)
  windward_cpu_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
endif()

if(WINDWARD_WITH_CUDA)
  target_sources(
    windward_backend
    PRIVATE cuda/copy.cu
            cuda/cuda_device.cpp
            cuda/exported.cpp
            cuda/handles.cpp
            cuda/line.cu
            cuda/one_step.cu
            cuda/patch.cu
            cuda/plane.cu
            cuda/remap.cu
            cuda/runtime.cpp
            cuda/spin.cu
            cuda/staged/lines.cu
            cuda/staged/planes.cu
            cuda/staged/strips.cu
            cuda/staged/uniform_strips.cu
            cuda/strip.cu
            cuda/varying.cu)
  target_compile_definitions(windward_backend PUBLIC WINDWARD_WITH_CUDA)
  # Static, so that the program starts on a machine without a driver.
  target_link_libraries(windward_backend PUBLIC CUDA::cudart_static)
endif()
