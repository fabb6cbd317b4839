# Labels: unit, solver, cli; gpu (skipped without one); mpi; regression.

set(WINDWARD_TEST_DATA "" CACHE PATH "Other solvers' results and real winds, to test against")
set(WINDWARD_TEST_LAUNCHER "${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}"
    CACHE STRING "Starts the ranks of a test; their number follows it")

find_package(GTest REQUIRED)
include(${CMAKE_CURRENT_SOURCE_DIR}/support/Testing.cmake)

add_library(windward_test_main STATIC support/main.cpp)
windward_configure(windward_test_main)
target_include_directories(windward_test_main PUBLIC .)
target_link_libraries(windward_test_main PUBLIC windward_bench GTest::gtest)

add_executable(windward_faulty support/faulty_main.cpp)
windward_configure(windward_faulty)
target_include_directories(windward_faulty PRIVATE .)
target_link_libraries(windward_faulty PRIVATE windward_app)

foreach(folder unit solver reduce cli devices cluster install)
  add_subdirectory(${folder})
endforeach()
