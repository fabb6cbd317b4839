# The examples use the public library alone, as a program outside this project would.
add_executable(example_threads threads.cpp)
target_link_libraries(example_threads PRIVATE windward::exact OpenMP::OpenMP_CXX)
windward_configure(example_threads)
windward_test(example.threads COMMAND $<TARGET_FILE:example_threads> LABELS unit)

if(WINDWARD_WITH_CUDA)
  add_executable(example_gpus gpus.cpp)
  target_link_libraries(example_gpus PRIVATE windward::exact OpenMP::OpenMP_CXX CUDA::cudart_static)
  windward_configure(example_gpus)
  windward_test(example.gpus COMMAND $<TARGET_FILE:example_gpus> BACKEND cuda LABELS unit)
endif()
