windward_library(core PUBLIC fmt::fmt OpenMP::OpenMP_CXX windward_exact ${CMAKE_DL_LIBS})
