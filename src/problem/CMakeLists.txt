windward_library(problem PUBLIC windward_comm)
