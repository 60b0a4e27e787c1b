set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Test code is compiled for the speed of the build.
string(REPLACE "-O2" "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_subdirectory(benchmarks)
add_subdirectory(fuzz)
add_subdirectory(programs)

add_library(fault_layer MODULE faults/fault_layer.cpp faults/intrusions.cpp)
target_link_libraries(fault_layer PRIVATE clr_trace clr_own_runtime)

add_executable(without-landlock faults/without_landlock.cpp)
target_link_libraries(without-landlock PRIVATE clr_settings)

add_library(plain_loader SHARED faults/plain_loader.cpp)
target_link_libraries(plain_loader PRIVATE clr_settings clr_own_runtime)
file(REAL_PATH ${OPENCL_LIBRARY} real_loader)
target_compile_definitions(plain_loader PRIVATE REAL_LOADER="${real_loader}")
target_link_options(plain_loader PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/layer/exports.map LINKER:--undefined-version)
set_target_properties(plain_loader PROPERTIES
  OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plain-loader)

find_package(GTest REQUIRED)
include(GoogleTest)
file(GLOB test_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp end_to_end/*.cpp)
add_executable(clreplay-tests ${test_sources})
clr_share_headers(clreplay-tests <gtest/gtest.h>)
target_link_libraries(clreplay-tests PRIVATE fuzz_targets GTest::gtest_main)
target_compile_definitions(clreplay-tests PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(clreplay-tests clreplay samples test-programs plugin opener fault_layer plain_loader without-landlock)
gtest_discover_tests(clreplay-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
