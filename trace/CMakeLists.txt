file(GLOB trace_sources CONFIGURE_DEPENDS *.cpp os/*_posix.cpp)
add_library(clr_trace STATIC ${trace_sources})
target_link_libraries(clr_trace PUBLIC clr_settings PRIVATE ${ZSTD_LIBRARY})
# Every recorded byte passes through these loops, which the compiler vectorises only at this level.
set_source_files_properties(hash.cpp planes.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
