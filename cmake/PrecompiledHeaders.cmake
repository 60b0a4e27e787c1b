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
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE headers)
  add_library(clr_${name}_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(clr_${name}_headers PRIVATE clr_settings)
  target_precompile_headers(clr_${name}_headers PRIVATE ${clr_standard_headers} ${headers})
  add_dependencies(precompiled-headers clr_${name}_headers)
endfunction()

# clr_share_headers(TARGET [SET]) compiles a target with a set of headers, by default that of replay/.
function(clr_share_headers target)
  set(name replay)
  if(ARGN)
    set(name ${ARGN})
  endif()
  target_precompile_headers(${target} REUSE_FROM clr_${name}_headers)
endfunction()
