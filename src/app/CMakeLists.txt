windward_library(app COLD PUBLIC windward_check windward_plot
                 PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(windward main.cpp)
windward_configure(windward)
target_link_libraries(windward PRIVATE windward_app)
