windward_library(
  bench
  advection.cpp
  ceilings.cpp
  plain_loop.cpp
  PUBLIC windward_solver)
