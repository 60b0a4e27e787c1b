add_library(clr_trace STATIC
  blob.cpp build_options.cpp codec.cpp commands.cpp container.cpp descriptions.cpp file.cpp hash.cpp host_region.cpp
  image.cpp journal.cpp records.cpp status.cpp step.cpp step_reader.cpp text.cpp trace_file.cpp writer.cpp)
target_link_libraries(clr_trace PUBLIC clr_settings PRIVATE ${ZSTD_LIBRARY})
# Every recorded byte passes through these loops, which the compiler vectorises only at this level.
set_source_files_properties(container.cpp hash.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
