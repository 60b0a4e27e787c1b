clr_glob(trace_sources *.cpp os/*.cpp)
add_library(clr_trace STATIC ${trace_sources})
target_link_libraries(clr_trace PUBLIC clr_settings PRIVATE ${ZSTD_LIBRARY})
clr_share_headers(clr_trace trace)
# These have compiler flags of their own, or configure a library before they include it.
set_source_files_properties(bit_slices.cpp hash.cpp hash_avx2.cpp planes.cpp text.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON)
# Every recorded byte passes through these loops, which the compiler vectorises only at this level.
set_source_files_properties(bit_slices.cpp hash.cpp planes.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
