windward_library(results PUBLIC windward_deck PRIVATE nlohmann_json::nlohmann_json)

# For each language, a file with the compiler on one line and its flags on the next.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(tools ${CMAKE_CURRENT_BINARY_DIR}/tools-)
set(own_flags "$<JOIN:$<FILTER:$<TARGET_PROPERTY:COMPILE_OPTIONS>,EXCLUDE,^-W>, >")
function(windward_describe_compiler language more)
  file(GENERATE OUTPUT ${tools}${language}
       CONTENT "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}
                ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}} ${own_flags} ${more}"
       CONDITION $<COMPILE_LANGUAGE:${language}>
       TARGET windward_backend)
endfunction()
windward_describe_compiler(CXX "")
if(WINDWARD_WITH_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  windward_describe_compiler(CUDA "(for ${architectures})")
else()
  file(REMOVE ${tools}CUDA)
endif()

set(stamp ${CMAKE_CURRENT_BINARY_DIR}/stamp.cpp)
add_custom_target(
  windward_stamp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DTOOLS=${tools} -DOUTPUT=${stamp} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/stamp/stamp.cmake
  BYPRODUCTS ${stamp}
  COMMENT "Looking up the commit"
  VERBATIM)
target_sources(windward_results PRIVATE ${stamp})
set_source_files_properties(${stamp} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(windward_results windward_stamp)
