# Most of the time that a file takes to compile goes into headers that its neighbours need too, above all the variant of
# all commands. So those headers are compiled once for each part of the project, and its targets share the result.

# CMake would mark the headers as the system's, which hides every warning and every finding of clang-tidy in them.
set(CMAKE_PCH_PROLOGUE "")

set(clr_standard_headers <algorithm> <array> <atomic> <chrono> <cmath> <cstdio> <cstring> <deque> <filesystem> <functional>
  <list> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <variant> <vector>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
add_custom_target(precompiled-headers)

# clr_add_header_set(NAME HEADER...) precompiles the standard headers and these, whose paths start at the project's root.
# It uses the compiler flags of the calling folder. Every file that uses the set sees all of its names, so a header
# belongs in it only if most of those files include that header anyway.
function(clr_add_header_set name)
  add_library(clr_${name}_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(clr_${name}_headers PRIVATE clr_settings)
  target_precompile_headers(clr_${name}_headers PRIVATE ${clr_standard_headers})
  clr_extend_header_set(${name} ${ARGN})
  add_dependencies(precompiled-headers clr_${name}_headers)
endfunction()

function(clr_extend_header_set name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE headers)
  target_precompile_headers(clr_${name}_headers PRIVATE ${headers})
endfunction()

# clr_hold_header_code(LIBRARY SET...) puts the code of those sets' inline functions and templates into the library, and
# leaves it out of every other file. All that use one of the sets have to link the library.
function(clr_hold_header_code library)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/header_code.cpp CONTENT "")
  set_source_files_properties(${PROJECT_BINARY_DIR}/header_code.cpp DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES COMPILE_OPTIONS "-Xclang;-building-pch-with-obj")
  foreach(name ${ARGN})
    target_compile_options(clr_${name}_headers PRIVATE -fpch-codegen)
    target_sources(clr_${name}_headers PRIVATE ${PROJECT_BINARY_DIR}/header_code.cpp)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:clr_${name}_headers>)
  endforeach()
endfunction()

# clr_share_headers(TARGET SET) compiles a target with a set of headers.
function(clr_share_headers target name)
  target_precompile_headers(${target} REUSE_FROM clr_${name}_headers)
endfunction()
