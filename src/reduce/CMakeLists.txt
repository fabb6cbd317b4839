windward_library(reduce PUBLIC windward_run)
