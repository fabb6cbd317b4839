# The public library. It needs neither MPI nor HDF5.
configure_file(${PROJECT_SOURCE_DIR}/include/windward/version.hpp.in
               ${PROJECT_BINARY_DIR}/include/windward/version.hpp)
windward_library(exact accumulator.cpp blocks.cpp PRIVATE OpenMP::OpenMP_CXX)
target_include_directories(windward_exact PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
add_library(windward::exact ALIAS windward_exact)
