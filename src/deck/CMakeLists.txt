windward_library(deck PUBLIC windward_files windward_problem PRIVATE tomlplusplus::tomlplusplus)
