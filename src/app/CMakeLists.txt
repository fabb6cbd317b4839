windward_library(
  app
  arguments.cpp
  bench.cpp
  json.cpp
  program.cpp
  run.cpp
  run_report.cpp
  shared_options.cpp
  shared_reports.cpp
  verify.cpp
  PUBLIC windward_bench
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(windward main.cpp)
windward_configure(windward)
target_link_libraries(windward PRIVATE windward_app)
