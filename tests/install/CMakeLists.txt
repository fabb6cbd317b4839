foreach(way installed fetched sources)
  set(labels install)
  if(way STREQUAL "sources")
    set(labels slow)
  endif()
  windward_test(install.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/try ${way} ${PROJECT_BINARY_DIR}
                TIMEOUT 1800 LABELS ${labels} ENV CXX=${CMAKE_CXX_COMPILER})
endforeach()
set_tests_properties(install.fetched PROPERTIES COST 100)
