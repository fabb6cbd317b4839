file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file ${files})
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name ${file})
  windward_pytest(hosts.${name} ${file} THROUGH ${CMAKE_CURRENT_SOURCE_DIR}/on-hosts TIMEOUT 900
                  BACKEND cpu LABELS hosts)
endforeach()
# It mostly sleeps, so it starts early.
set_tests_properties(hosts.runs PROPERTIES COST 90)
# These links are only as fast as the cores that are free.
set_tests_properties(hosts.acceptance PROPERTIES RUN_SERIAL ON)
