# Decides whether there is a CUDA back end, and sets WINDWARD_WITH_CUDA.

set(WINDWARD_WITH_CUDA OFF)
if(WINDWARD_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(WINDWARD_WITH_CUDA ON)
  elseif(NOT WINDWARD_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "WINDWARD_CUDA is ON, but no working nvcc was found; put it on PATH")
  else()
    # Forget the failure, so that nvcc is found once it is installed.
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
endif()

if(WINDWARD_WITH_CUDA)
  # Machine code for A100 and H100, and PTX from which the driver compiles for older and newer
  # cards. "native" would fail on a login node that has no GPU.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90 CACHE STRING "The GPUs to compile for")
  endif()
  enable_language(CUDA)
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION) # CMake knows it from 3.25.2
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
    set(too_old "nvcc ${CMAKE_CUDA_COMPILER_VERSION} lacks C++20, which came with CUDA 12")
    if(NOT WINDWARD_CUDA STREQUAL "AUTO")
      message(FATAL_ERROR "${too_old}")
    endif()
    message(WARNING "${too_old}")
    set(WINDWARD_WITH_CUDA OFF)
  endif()
endif()

if(WINDWARD_WITH_CUDA)
  find_package(CUDAToolkit REQUIRED)
  message(STATUS "Windward: CUDA ${CUDAToolkit_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Windward: this build is CPU-only, without nvcc")
endif()
