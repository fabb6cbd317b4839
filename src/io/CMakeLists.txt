windward_library(
  io
  advection_deck.cpp
  array.cpp
  deck.cpp
  field.cpp
  field_spec.cpp
  formula.cpp
  hdf5.cpp
  provenance.cpp
  result.cpp
  run_file.cpp
  PUBLIC windward_comm windward_exact windward_hdf5
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::muparser tomlplusplus::tomlplusplus)
