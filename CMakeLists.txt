cmake_minimum_required(VERSION 3.22)
# C is for finding HDF5.
project(windward VERSION 0.1.0 LANGUAGES C CXX)

set(WINDWARD_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if nvcc is found")
option(WINDWARD_PROGRAM "Build the program, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(WINDWARD_TESTS "Build the program's tests" ${WINDWARD_PROGRAM})
option(WINDWARD_UNITY "Compile several files at once, which shortens a whole build" ON)
option(WINDWARD_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)
add_subdirectory(src/exact)

if(WINDWARD_PROGRAM)
  include(cmake/Dependencies.cmake)
  # Each folder depends only on those before it.
  foreach(folder core reference backend devices comm team problem solver verify formula files deck
                 results run reduce bench check plot app)
    add_subdirectory(src/${folder})
  endforeach()
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()

if(WINDWARD_PROGRAM AND WINDWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
