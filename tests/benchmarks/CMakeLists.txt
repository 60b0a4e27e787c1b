add_executable(benchmark-loads EXCLUDE_FROM_ALL loads.cpp)
target_link_libraries(benchmark-loads PRIVATE sample_host)
target_compile_options(benchmark-loads PRIVATE -O2)

add_executable(benchmark EXCLUDE_FROM_ALL benchmark.cpp measure.cpp)
target_link_libraries(benchmark PRIVATE clr_trace clr_own_runtime)
add_dependencies(benchmark benchmark-loads clreplay)

add_executable(typical-kernels EXCLUDE_FROM_ALL typical_kernels.cpp)
target_link_libraries(typical-kernels PRIVATE sample_host)

add_executable(benchmark-probes EXCLUDE_FROM_ALL probes.cpp)
target_link_libraries(benchmark-probes PRIVATE clr_replay clr_own_runtime)
add_dependencies(benchmark-probes typical-kernels clreplay)
