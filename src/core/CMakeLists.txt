windward_library(core PUBLIC fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
