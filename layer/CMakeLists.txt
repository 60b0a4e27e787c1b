add_library(clr_includes STATIC includes.cpp macros.cpp windows_paths.cpp)
clr_share_headers(clr_includes trace)
target_link_libraries(clr_includes PUBLIC clr_trace)

clr_glob(layer_sources *.cpp os/*.cpp window/*.cpp)
list(FILTER layer_sources EXCLUDE REGEX "/(includes|macros|windows_paths|loader_stand_in)\\.cpp$")
add_library(clr_layer OBJECT ${layer_sources})
clr_share_headers(clr_layer layer)
target_link_libraries(clr_layer PUBLIC clr_includes)
# Every call looks up threads' variables. This way of doing so takes a fraction of the time, in a library that is loaded late.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mtls-dialect=gnu2 CLR_HAS_TLS_DESCRIPTORS)
if(CLR_HAS_TLS_DESCRIPTORS AND NOT WIN32)
  set_source_files_properties(intercept.cpp window/gate.cpp PROPERTIES
    COMPILE_OPTIONS -mtls-dialect=gnu2 SKIP_PRECOMPILE_HEADERS ON)
endif()
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() { return __builtin_thread_pointer() == nullptr; }" CLR_HAS_THREAD_POINTER)
if(CLR_HAS_THREAD_POINTER AND NOT WIN32)
  target_compile_definitions(clr_layer PRIVATE CLR_HAS_THREAD_POINTER)
endif()

# Each of these makes the libraries clrecord and clr_loader_stand_in.
if(WIN32)
  include(os/Windows.cmake)
else()
  include(os/Posix.cmake)
endif()
