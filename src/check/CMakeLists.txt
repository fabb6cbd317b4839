windward_library(check COLD PUBLIC windward_bench windward_watch PRIVATE nlohmann_json::nlohmann_json)
