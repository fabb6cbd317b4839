windward_library(io PUBLIC windward_comm windward_exact windward_hdf5
                 PRIVATE nlohmann_json::nlohmann_json PkgConfig::muparser tomlplusplus::tomlplusplus)
