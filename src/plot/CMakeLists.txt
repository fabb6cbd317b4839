windward_library(plot PUBLIC windward_results PRIVATE PNG::PNG)
