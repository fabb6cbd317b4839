# The libraries that the program needs. scripts/install-packages installs them on Debian and Ubuntu.

find_package(OpenMP REQUIRED COMPONENTS CXX)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial; set HDF5_ROOT to a parallel one")
endif()
add_library(windward_hdf5 INTERFACE)
target_include_directories(windward_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(windward_hdf5 INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES} MPI::MPI_CXX)

include(${CMAKE_CURRENT_LIST_DIR}/SmallLibraries.cmake)

# Optional, for classic netCDF files.
find_library(WINDWARD_NETCDF_LIBRARY netcdf)
find_path(WINDWARD_NETCDF_INCLUDE_DIR netcdf.h)
if(NOT WINDWARD_NETCDF_LIBRARY OR NOT WINDWARD_NETCDF_INCLUDE_DIR)
  message(STATUS "Windward: without netCDF-C, this build cannot read classic netCDF files")
endif()
