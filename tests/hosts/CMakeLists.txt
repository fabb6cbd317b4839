file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file ${files})
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name ${file})
  windward_pytest(hosts.${name} ${file} THROUGH ${CMAKE_CURRENT_SOURCE_DIR}/on-hosts TIMEOUT 900
                  BACKEND cpu LABELS hosts)
  # They mostly sleep, so they start early.
  set_tests_properties(hosts.${name} PROPERTIES COST 90)
endforeach()
