windward_library(
  core
  box.cpp
  decomposition.cpp
  layout.cpp
  numerics.cpp
  parallel.cpp
  text.cpp
  PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
