windward_library(results PUBLIC windward_deck PRIVATE nlohmann_json::nlohmann_json)
