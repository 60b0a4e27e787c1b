add_executable(benchmark-loads EXCLUDE_FROM_ALL loads.cpp)
target_link_libraries(benchmark-loads PRIVATE sample_host)
target_compile_options(benchmark-loads PRIVATE -O2)

add_executable(benchmark EXCLUDE_FROM_ALL benchmark.cpp measure.cpp)
target_link_libraries(benchmark PRIVATE clr_trace clr_own_runtime)
add_dependencies(benchmark benchmark-loads clreplay)
