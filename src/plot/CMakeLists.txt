windward_library(plot PUBLIC windward_io PRIVATE PNG::PNG)
