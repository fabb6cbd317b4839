windward_library(files PUBLIC windward_comm windward_formula windward_hdf5)

if(WINDWARD_NETCDF_LIBRARY AND WINDWARD_NETCDF_INCLUDE_DIR)
  # The link that find_library gives belongs to the development package, which nodes may lack.
  file(REAL_PATH ${WINDWARD_NETCDF_LIBRARY} netcdf)
  target_compile_definitions(windward_files PRIVATE WINDWARD_NETCDF_LIBRARY="${netcdf}")
  target_include_directories(windward_files SYSTEM PRIVATE ${WINDWARD_NETCDF_INCLUDE_DIR})
endif()
