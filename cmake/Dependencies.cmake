# The libraries that the engine and the program need, and whether the engine is built:
# WINDWARD_WITH_SOLVER. scripts/install-packages installs them on Debian and Ubuntu.

set(WINDWARD_WITH_SOLVER OFF)
if(NOT WINDWARD_PROGRAM AND NOT WINDWARD_SOLVER)
  return()
endif()
# Unasked, the engine is offered only if that takes no download and can cause no error.
set(need REQUIRED)
if(NOT WINDWARD_PROGRAM AND WINDWARD_SOLVER STREQUAL "AUTO")
  set(need QUIET)
endif()
find_package(OpenMP ${need} COMPONENTS CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI ${need} COMPONENTS CXX)
include(${CMAKE_CURRENT_LIST_DIR}/SmallLibraries.cmake)
if(OpenMP_CXX_FOUND AND MPI_CXX_FOUND AND TARGET fmt::fmt AND TARGET hwloc::hwloc)
  set(WINDWARD_WITH_SOLVER ON)
else()
  message(STATUS "Windward: no windward::solver, which needs MPI, OpenMP, fmt and hwloc; "
                 "WINDWARD_SOLVER=ON downloads the last two")
endif()
if(NOT WINDWARD_PROGRAM)
  return()
endif()

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C HL)
# The second name is from HDF5 2's own CMake package.
if(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial; set HDF5_ROOT to a parallel one")
endif()
add_library(windward_hdf5 INTERFACE)
target_include_directories(windward_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(windward_hdf5 INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES} MPI::MPI_CXX)

# HDF5 needs it too.
find_package(ZLIB REQUIRED)

# Optional, for classic netCDF files.
option(WINDWARD_NETCDF "Use netCDF-C if it is found" ON)
if(WINDWARD_NETCDF)
  find_library(WINDWARD_NETCDF_LIBRARY netcdf)
  find_path(WINDWARD_NETCDF_INCLUDE_DIR netcdf.h)
else()
  set(WINDWARD_NETCDF_LIBRARY "")
endif()
if(NOT WINDWARD_NETCDF_LIBRARY OR NOT WINDWARD_NETCDF_INCLUDE_DIR)
  message(STATUS "Windward: without netCDF-C, this build cannot read classic netCDF files")
endif()
