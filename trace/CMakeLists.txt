file(GLOB trace_sources CONFIGURE_DEPENDS *.cpp)
add_library(clr_trace STATIC ${trace_sources})
target_link_libraries(clr_trace PUBLIC clr_settings PRIVATE ${ZSTD_LIBRARY})
# Every recorded byte passes through these loops, which the compiler vectorises only at this level.
set_source_files_properties(container.cpp hash.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
