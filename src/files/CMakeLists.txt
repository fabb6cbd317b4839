windward_library(files PUBLIC windward_comm windward_formula windward_hdf5 PRIVATE udunits2::udunits2 ZLIB::ZLIB)

# UDUNITS-2's definitions go into the program, a string for each, so that hosts need not have them.
set(database "")
foreach(part prefixes base derived accepted common)
  file(READ ${WINDWARD_UNIT_DATABASE}/udunits2-${part}.xml xml)
  string(REGEX REPLACE "^.*<unit-system>|</unit-system>.*$" "" xml "${xml}")
  string(REGEX REPLACE "[ \t\r\n]+" " " xml "${xml}")
  string(REGEX REPLACE "(</unit>|</prefix>)" "\\1)xml\",\nR\"xml(" xml "${xml}")
  string(APPEND database "R\"xml(${xml})xml\",\n")
endforeach()
file(CONFIGURE OUTPUT unit_database.inc CONTENT "@database@" @ONLY)
target_include_directories(windward_files PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(WINDWARD_NETCDF_LIBRARY AND WINDWARD_NETCDF_INCLUDE_DIR)
  # The link that find_library gives belongs to the development package, which nodes may lack.
  file(REAL_PATH ${WINDWARD_NETCDF_LIBRARY} netcdf)
  target_compile_definitions(windward_files PRIVATE WINDWARD_NETCDF_LIBRARY="${netcdf}")
  target_include_directories(windward_files SYSTEM PRIVATE ${WINDWARD_NETCDF_INCLUDE_DIR})
endif()
