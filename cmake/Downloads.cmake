# The sources of the small libraries: from the folder WINDWARD_SOURCES, or downloaded.

set(WINDWARD_SOURCES "" CACHE PATH "A folder of the small libraries' sources, instead of downloads")

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# For each: a file that marks its folder, its archive, and that archive's SHA-256.
set(tag archive/refs/tags)
set(pin_cli11 include/CLI/CLI.hpp https://github.com/CLIUtils/CLI11/${tag}/v2.1.2.tar.gz
              26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb)
set(pin_expat expat/lib/expat.h https://github.com/libexpat/libexpat/${tag}/R_2_5_0.tar.gz
              ab00ee05c7067fd10a35c5d2a4922ebba746ddd50ff83b79c828da17bbdf1757)
set(pin_fmt include/fmt/format.h https://github.com/fmtlib/fmt/${tag}/9.1.0.tar.gz
            5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
set(pin_googletest googletest/include/gtest/gtest.h
                   https://github.com/google/googletest/${tag}/release-1.12.1.tar.gz
                   81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2)
set(pin_hwloc include/hwloc.h https://download.open-mpi.org/release/hwloc/v2.9/hwloc-2.9.0.tar.gz
              9d7d3450e0a5fea4cb80ca07dc8db939abb7ab62e2a7bb27f9376447658738ec)
set(pin_json include/nlohmann/json.hpp https://github.com/nlohmann/json/${tag}/v3.11.2.tar.gz
             d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273)
set(pin_libpng png.h https://github.com/glennrp/libpng/${tag}/v1.6.39.tar.gz
               a00e9d2f2f664186e4202db9299397f851aea71b36a35e74910b8820e380d441)
set(pin_muparser include/muParser.h https://github.com/beltoforion/muparser/archive/v2.3.3-1.tar.gz
                 91d26d8274ae9cd9c776ee58250aeddc6b574f369eafd03b25045b858a2b8177)
set(pin_toml include/toml++/toml.h https://github.com/marzer/tomlplusplus/${tag}/v3.3.0.tar.gz
             fc1a5eb410f3c67e90e5ad1264a1386d020067cfb01b633cc8c0441789aa6cf2)
set(pin_udunits lib/udunits2.h
                https://downloads.unidata.ucar.edu/udunits/2.2.28/udunits-2.2.28.tar.gz
                590baec83161a3fd62c00efa66f6113cec8a7c461e3f61a5182167e0cc5d579e)

# Sets `source` to a library's folder.
function(windward_get_source name)
  list(POP_FRONT pin_${name} file url hash)
  if(WINDWARD_SOURCES)
    file(GLOB found ${WINDWARD_SOURCES}/*/${file})
    if(NOT found)
      message(FATAL_ERROR "No folder of ${WINDWARD_SOURCES} holds ${name}; unpack ${url} there")
    endif()
    list(GET found 0 found)
    string(REPLACE /${file} "" source ${found})
  else()
    message(STATUS "Windward: downloading ${name}; without a network, set WINDWARD_SOURCES")
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${hash} SOURCE_SUBDIR added-by-windward)
    FetchContent_MakeAvailable(${name})
    set(source ${${name}_SOURCE_DIR})
  endif()
  set(source ${source} PARENT_SCOPE)
endfunction()
