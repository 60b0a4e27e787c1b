find_package(Threads REQUIRED)

function(clr_need_header variable header package)
  find_path(${variable} ${header} ${ARGN} PATHS /usr/include)
  if(NOT ${variable})
    message(FATAL_ERROR "${header} is missing: install ${package}, or run ./dev build")
  endif()
  set(folder ${${variable}})
  if(CMAKE_CROSSCOMPILING)
    # These libraries suit any system, but their folder also has this system's C library.
    set(folder ${PROJECT_BINARY_DIR}/include)
    string(REGEX MATCH "^[^/]+" top ${header})
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${${variable}}/${top} ${folder}/${top} SYMBOLIC)
  endif()
  set(CLR_DEPENDENCY_INCLUDES ${CLR_DEPENDENCY_INCLUDES} ${folder} PARENT_SCOPE)
endfunction()

clr_need_header(OPENCL_INCLUDE CL/cl_icd.h opencl-c-headers)
clr_need_header(CEREAL_INCLUDE cereal/cereal.hpp libcereal-dev)
clr_need_header(XXHASH_INCLUDE xxhash.h libxxhash-dev)
clr_need_header(FMT_INCLUDE fmt/core.h libfmt-dev)
clr_need_header(CLI11_INCLUDE CLI/CLI.hpp libcli11-dev)
clr_need_header(JSON_INCLUDE nlohmann/json.hpp nlohmann-json3-dev)
clr_need_header(TOML_INCLUDE toml++/toml.h libtomlplusplus-dev)

# Only the header: libclang itself is loaded on demand, and may be absent where clreplay runs.
file(GLOB llvm_includes /usr/lib/llvm-*/include)
clr_need_header(LIBCLANG_INCLUDE clang-c/Index.h libclang-dev PATHS ${llvm_includes})

# Static, so that the layer brings no library of its own into an application, and so that an installed tree runs where
# only an OpenCL driver is present.
find_library(ZLIB_LIBRARY NAMES libz.a z REQUIRED)
if(CLR_LIBRARY_SOURCES)
  include(cmake/LibrariesFromSource.cmake)
else()
  clr_need_header(ZSTD_INCLUDE zstd.h libzstd-dev)
  clr_need_header(PNG_INCLUDE png.h libpng-dev)
  find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
  find_library(PNG_LIBRARY NAMES libpng.a libpng16.a png REQUIRED)
endif()
