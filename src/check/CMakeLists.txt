windward_library(check COLD PUBLIC windward_bench PRIVATE nlohmann_json::nlohmann_json)
