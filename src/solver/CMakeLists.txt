windward_library(solver PUBLIC windward_problem windward_team)
# Apart, or the other files of its batch would bring a second copy into the shared library.
set_source_files_properties(simulation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The public library is shared, and holds the whole engine, so that its users need only MPI.
add_library(windward_simulation SHARED simulation.cpp)
windward_configure(windward_simulation)
target_link_libraries(windward_simulation PUBLIC MPI::MPI_CXX PRIVATE windward_solver)
target_link_options(windward_simulation PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
target_include_directories(windward_simulation PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(
  windward_simulation PROPERTIES EXPORT_NAME solver SOVERSION 1 INSTALL_RPATH_USE_LINK_PATH ON
                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_library(windward::solver ALIAS windward_simulation)
