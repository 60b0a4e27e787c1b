cmake_minimum_required(VERSION 3.22)
project(clreplay VERSION 0.1.0 LANGUAGES CXX)

option(CLR_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(CLR_BUILD_TESTS "Build the tests and the sample programs" ON)
option(CLR_BY_FOLDER "Compile each folder as one unit: a quicker first build, and slower rebuilds" OFF)
set(CLR_SANITIZER "" CACHE STRING "Build with these sanitizers, as -fsanitize names them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installed one, so the parts find each other in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CLR_PRIVATE_DIR lib/clreplay)

include(cmake/Dependencies.cmake)

add_library(clr_settings INTERFACE)
target_include_directories(clr_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(clr_settings SYSTEM INTERFACE ${CLR_DEPENDENCY_INCLUDES})
target_compile_definitions(clr_settings INTERFACE CLR_VERSION="${PROJECT_VERSION}")
target_compile_options(clr_settings INTERFACE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -ffunction-sections $<$<BOOL:${CLR_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_options(clr_settings INTERFACE LINKER:--gc-sections)
target_link_libraries(clr_settings INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# A process that has loaded an older shared libstdc++ cannot load a driver that needs a newer one.
add_library(clr_own_runtime INTERFACE)
if(CLR_SANITIZER)
  target_compile_options(clr_settings INTERFACE -fsanitize=${CLR_SANITIZER} -g1 -fno-omit-frame-pointer)
  target_link_options(clr_settings INTERFACE -fsanitize=${CLR_SANITIZER})
else()
  target_link_options(clr_own_runtime INTERFACE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
endif()

# Most of a file's time goes into headers and templates that its neighbours need too. So each folder's files are compiled
# as one, which takes a third as long, and their file-local names have to differ. Where files are compiled one by one,
# for quick rebuilds, the standard headers are at least parsed only once.
# clr_share_headers(TARGET [FURTHER-HEADER...])
function(clr_share_headers target)
  if(NOT CLR_BY_FOLDER)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory>
      <mutex> <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h> ${ARGN})
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source file for a header, where a file-local type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "([^/]+)/[^/]+\\.cpp$")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
    endif()
  endforeach()
endfunction()

add_subdirectory(trace)
add_subdirectory(layer)
add_subdirectory(replay)
include(cmake/Packaging.cmake)
if(CLR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(kernels)
  add_subdirectory(tests)
endif()
