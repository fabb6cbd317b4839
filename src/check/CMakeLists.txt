windward_library(check PUBLIC windward_bench PRIVATE nlohmann_json::nlohmann_json)
