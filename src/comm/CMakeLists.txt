windward_library(
  comm
  communicator.cpp
  halo_plan.cpp
  job.cpp
  PUBLIC windward_core MPI::MPI_CXX)
