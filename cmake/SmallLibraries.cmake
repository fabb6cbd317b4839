# Libraries that a cluster may not have. Each is taken from the system if it is there, and is
# otherwise built from source: from the folder WINDWARD_SOURCES, or downloaded at a pinned version.

set(WINDWARD_SOURCES "" CACHE PATH "A folder of the small libraries' sources, instead of downloads")
option(WINDWARD_SYSTEM_LIBRARIES "Look for the small libraries on the system first" ON)

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# For libraries that have no CMake package.
function(windward_find name header)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  if(${name}_LIBRARY AND ${name}_INCLUDE_DIR AND NOT TARGET ${name}::${name})
    add_library(${name}::${name} INTERFACE IMPORTED)
    target_include_directories(${name}::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(${name}::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

if(WINDWARD_SYSTEM_LIBRARIES)
  find_package(fmt QUIET)
  windward_find(hwloc hwloc.h)
endif()
if(WINDWARD_SYSTEM_LIBRARIES AND WINDWARD_PROGRAM)
  foreach(package CLI11 nlohmann_json tomlplusplus PNG GTest)
    find_package(${package} QUIET)
  endforeach()
  windward_find(muparser muParser.h)
  windward_find(udunits2 udunits2.h)
endif()
if(need STREQUAL "QUIET")
  return()
endif()

# Sets `source` to a library's folder. In WINDWARD_SOURCES, that is the one with `file` in it.
function(windward_get_source name file url)
  if(WINDWARD_SOURCES)
    file(GLOB found ${WINDWARD_SOURCES}/*/${file})
    if(NOT found)
      message(FATAL_ERROR "No folder of ${WINDWARD_SOURCES} holds ${name}; unpack ${url} there")
    endif()
    list(GET found 0 found)
    string(REPLACE /${file} "" source ${found})
  else()
    message(STATUS "Windward: downloading ${name}; without a network, set WINDWARD_SOURCES")
    FetchContent_Declare(${name} URL ${url} SOURCE_SUBDIR added-by-windward)
    FetchContent_MakeAvailable(${name})
    set(source ${${name}_SOURCE_DIR})
  endif()
  set(source ${source} PARENT_SCOPE)
endfunction()

function(windward_headers target name file url)
  if(NOT TARGET ${target})
    windward_get_source(${name} ${file} ${url})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${source}/include)
  endif()
endfunction()

# `target` comes to stand for the library's own `built`. Further arguments are include folders, in
# which SOURCE and BINARY stand for the library's.
function(windward_subproject target built name file url)
  if(TARGET ${target})
    return()
  endif()
  windward_get_source(${name} ${file} ${url})
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # so that these variables override its options
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  foreach(off BUILD_SHARED_LIBS BUILD_GMOCK ENABLE_OPENMP ENABLE_SAMPLES INSTALL_GTEST PNG_SHARED
              PNG_EXECUTABLES PNG_TESTS)
    set(${off} OFF)
  endforeach()
  set(binary ${PROJECT_BINARY_DIR}/libraries/${name})
  add_subdirectory(${source} ${binary} EXCLUDE_FROM_ALL)

  list(TRANSFORM ARGN REPLACE "^SOURCE" ${source})
  list(TRANSFORM ARGN REPLACE "^BINARY" ${binary})
  target_include_directories(${built} SYSTEM INTERFACE "$<BUILD_INTERFACE:${ARGN}>")
  if(NOT TARGET ${target})
    add_library(${target} ALIAS ${built})
  endif()
endfunction()

set(tag archive/refs/tags)
windward_subproject(fmt::fmt fmt fmt include/fmt/format.h
                    https://github.com/fmtlib/fmt/${tag}/9.1.0.tar.gz SOURCE/include)

if(NOT TARGET hwloc::hwloc)
  windward_get_source(hwloc include/hwloc.h
                      https://download.open-mpi.org/release/hwloc/v2.9/hwloc-2.9.0.tar.gz)
  include(ExternalProject)
  set(prefix ${PROJECT_BINARY_DIR}/libraries/hwloc)
  # Its symbols get a prefix, since MPI may bring an hwloc of its own.
  ExternalProject_Add(
    hwloc SOURCE_DIR ${source} PREFIX ${prefix}
    CONFIGURE_COMMAND
      ${source}/configure --quiet --prefix=${prefix} --libdir=${prefix}/lib CC=${CMAKE_C_COMPILER}
      --enable-static --with-pic --disable-shared --disable-io --disable-libxml2 --disable-libudev
      --disable-cairo --with-hwloc-symbol-prefix=windward_
    BUILD_COMMAND make -s -C hwloc
    INSTALL_COMMAND make -s -C hwloc install COMMAND make -s -C include install
    BUILD_BYPRODUCTS ${prefix}/lib/libhwloc.a)
  file(MAKE_DIRECTORY ${prefix}/include)
  add_library(hwloc::hwloc INTERFACE IMPORTED)
  target_include_directories(hwloc::hwloc INTERFACE ${prefix}/include)
  target_link_libraries(hwloc::hwloc INTERFACE ${prefix}/lib/libhwloc.a)
  add_dependencies(hwloc::hwloc hwloc)
endif()

if(NOT WINDWARD_PROGRAM)
  return()
endif()
windward_headers(CLI11::CLI11 cli11 include/CLI/CLI.hpp
                 https://github.com/CLIUtils/CLI11/${tag}/v2.1.2.tar.gz)
windward_headers(nlohmann_json::nlohmann_json json include/nlohmann/json.hpp
                 https://github.com/nlohmann/json/${tag}/v3.11.2.tar.gz)
windward_headers(tomlplusplus::tomlplusplus toml include/toml++/toml.h
                 https://github.com/marzer/tomlplusplus/${tag}/v3.3.0.tar.gz)
windward_subproject(muparser::muparser muparser muparser include/muParser.h
                    https://github.com/beltoforion/muparser/${tag}/v2.3.3-1.tar.gz SOURCE/include)
windward_subproject(PNG::PNG png_static libpng png.h
                    https://github.com/pnggroup/libpng/${tag}/v1.6.39.tar.gz SOURCE BINARY)

if(TARGET udunits2::udunits2)
  cmake_path(GET udunits2_INCLUDE_DIR PARENT_PATH prefix)
  find_path(WINDWARD_UNIT_DATABASE udunits2-common.xml REQUIRED HINTS ${prefix} ${prefix}/..
            PATH_SUFFIXES share/udunits share/xml/udunits)
endif()

if(WINDWARD_TESTS)
  windward_subproject(
    GTest::gtest gtest googletest googletest/include/gtest/gtest.h
    https://github.com/google/googletest/${tag}/release-1.12.1.tar.gz SOURCE/googletest/include)
endif()
