windward_library(deck PUBLIC windward_files PRIVATE tomlplusplus::tomlplusplus)
