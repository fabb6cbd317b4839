windward_library(bench PUBLIC windward_reduce)
