# How every target of the project is compiled.

function(windward_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CUDA_STANDARD 20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Results depend on the arithmetic being as written: only explicit multiply-adds are fused.
  # Nothing reads floating-point flags or errno, and saying so lets branches vectorise.
  target_compile_options(
    ${target}
    PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math -ffp-contract=off -fno-trapping-math
            -fno-math-errno -fno-semantic-interposition -Wall -Wextra -Wpedantic
            -Wshadow -Wno-missing-field-initializers>
            $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false --expt-relaxed-constexpr --threads=3
            -Wno-deprecated-gpu-targets>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
    # GCC 12 sees overlaps that are not there in std::string's own code.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
    # GCC notes every std::pair that versions before 10 passed otherwise.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
  endif()
  if(WINDWARD_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Werror>
                                             $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
endfunction()

# windward_library(NAME [SOURCES...] [PUBLIC LIBRARIES...] [PRIVATE LIBRARIES...] [COLD])
# Without sources, it is made of the calling folder's .cpp files, but for main.cpp. A COLD
# library has no loop that takes time, so it is optimised only lightly, in half the time.
function(windward_library name)
  cmake_parse_arguments(arg "COLD" "" "PUBLIC;PRIVATE" ${ARGN})
  if(NOT arg_UNPARSED_ARGUMENTS)
    file(GLOB arg_UNPARSED_ARGUMENTS CONFIGURE_DEPENDS *.cpp)
    list(FILTER arg_UNPARSED_ARGUMENTS EXCLUDE REGEX "/main\\.cpp$")
  endif()
  add_library(windward_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  windward_configure(windward_${name})
  set_target_properties(windward_${name} PROPERTIES UNITY_BUILD ${WINDWARD_UNITY} UNITY_BUILD_BATCH_SIZE 9)
  if(arg_COLD)
    target_compile_options(windward_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
  target_link_libraries(windward_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
