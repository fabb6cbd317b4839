windward_library(
  reference
  advection.cpp
  sum.cpp
  PUBLIC windward_core)
