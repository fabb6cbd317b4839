# The examples use the public libraries alone, as a program outside this project would.
add_executable(example_threads threads.cpp)
target_link_libraries(example_threads PRIVATE windward::exact OpenMP::OpenMP_CXX)
windward_configure(example_threads)
windward_test(example.threads COMMAND $<TARGET_FILE:example_threads> LABELS unit)

add_executable(example_coupled coupled.cpp)
target_link_libraries(example_coupled PRIVATE windward::solver)
windward_configure(example_coupled)
windward_test(example.coupled COMMAND $<TARGET_FILE:example_coupled> RANKS 2 LABELS unit)

if(WINDWARD_WITH_CUDA)
  # This one uses nothing of ours. tests/cli/test_examples.py compares it with the program.
  add_executable(example_advect advect.cu)
  target_link_libraries(example_advect PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX)
  target_compile_options(example_advect PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS},-ffp-contract=off)
  windward_configure(example_advect)

  add_executable(example_gpus gpus.cpp)
  target_link_libraries(example_gpus PRIVATE windward::exact OpenMP::OpenMP_CXX CUDA::cudart_static)
  windward_configure(example_gpus)
  windward_test(example.gpus COMMAND $<TARGET_FILE:example_gpus> BACKEND cuda LABELS unit)
endif()
