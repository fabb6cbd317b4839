windward_library(core PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
