windward_library(comm PUBLIC windward_core MPI::MPI_CXX)
