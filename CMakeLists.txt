cmake_minimum_required(VERSION 3.22)
project(clreplay VERSION 0.1.0 LANGUAGES CXX)
include(cmake/System.cmake)

option(CLR_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(CLR_BUILD_TESTS "Build the tests and the sample programs" ON)
option(CLR_LINT "Build the plug-in for clang-tidy, which needs the headers of LLVM" OFF)
option(CLR_SHARE_HEADER_CODE "Compile the inline functions of precompiled headers once, which needs Clang" OFF)
set(CLR_LIBRARY_SOURCES "" CACHE PATH "A folder with the sources of zstd and libpng, where those are not installed")
set(CLR_SANITIZER "" CACHE STRING "Build with these sanitizers, as -fsanitize names them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT WIN32)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installed one, so the parts find each other in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CLR_PRIVATE_DIR lib/clreplay)

include(cmake/Dependencies.cmake)

# Programs get -fPIC like libraries, and not -fPIE, since a precompiled header suits only one of the two.
if(NOT WIN32)
  add_compile_options(-fPIC)
endif()

add_library(clr_settings INTERFACE)
target_include_directories(clr_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(clr_settings SYSTEM INTERFACE ${CLR_DEPENDENCY_INCLUDES})
target_compile_definitions(clr_settings INTERFACE CLR_VERSION="${PROJECT_VERSION}")
target_compile_options(clr_settings INTERFACE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers $<$<NOT:$<PLATFORM_ID:Windows>>:-ffunction-sections> $<$<BOOL:${CLR_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_options(clr_settings INTERFACE LINKER:--gc-sections)
target_link_libraries(clr_settings INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# A process that has loaded an older shared libstdc++ cannot load a driver that needs a newer one.
add_library(clr_own_runtime INTERFACE)
if(CLR_SANITIZER)
  target_compile_options(clr_settings INTERFACE -fsanitize=${CLR_SANITIZER} -g1 -fno-omit-frame-pointer)
  target_link_options(clr_settings INTERFACE -fsanitize=${CLR_SANITIZER})
  # Clang would link the sanitizer's runtime into programs only. But the layer is also preloaded into programs that
  # lack it, such as the linker that a driver starts.
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND NOT CLR_SANITIZER MATCHES fuzzer)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
      OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    target_link_options(clr_settings INTERFACE -shared-libsan LINKER:-rpath,${runtime_folder})
  endif()
elseif(WIN32)
  target_link_options(clr_own_runtime INTERFACE -static)
else()
  target_link_options(clr_own_runtime INTERFACE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
endif()

include(cmake/PrecompiledHeaders.cmake)
set(trace_headers trace/descriptions.hpp trace/error.hpp trace/step.hpp trace/text.hpp)
clr_add_header_set(trace ${trace_headers})
clr_add_header_set(layer ${trace_headers} layer/intercept.hpp layer/registry.hpp)
clr_add_header_set(replay ${trace_headers} trace/step_reader.hpp replay/state/tracker.hpp)
clr_add_header_set(job ${trace_headers} replay/diagnose/finding.hpp replay/trials/rig.hpp)
# Clang reads only what a file uses of a precompiled header, so it also gets those that only some of the files include.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  clr_extend_header_set(replay replay/os/process.hpp replay/run/session.hpp replay/source/kernel_types.hpp
    replay/source/syntax.hpp replay/survey/survey.hpp)
  clr_extend_header_set(job replay/diagnose/experiments.hpp replay/diagnose/kernel_checks.hpp
    replay/diagnose/stepping.hpp replay/run/test_case.hpp replay/text/terminal.hpp replay/trials/watch_log.hpp)
endif()

add_subdirectory(trace)
add_subdirectory(layer)
add_subdirectory(replay)
include(cmake/Packaging.cmake)
if(CLR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(kernels)
  if(WIN32)
    add_subdirectory(tests/windows/programs)
  else()
    add_subdirectory(tests)
  endif()
endif()
