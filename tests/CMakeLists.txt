set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Test code is compiled for the speed of the build.
string(REPLACE "-O2" "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_package(GTest REQUIRED)
clr_add_header_set(test tests/support/harness.hpp trace/records.hpp)
target_link_libraries(clr_test_headers PRIVATE GTest::gtest)

add_subdirectory(benchmarks)
add_subdirectory(fuzz)
add_subdirectory(programs)
if(CLR_LINT)
  add_subdirectory(lint)
endif()

add_library(fault_layer MODULE faults/fault_layer.cpp faults/intrusions.cpp faults/quirks.cpp)
target_link_libraries(fault_layer PRIVATE clr_trace clr_own_runtime)

if(CLR_SANITIZER MATCHES address)
  target_sources(clreplay-reader PRIVATE faults/no_data_limit.cpp)
  target_link_options(clreplay-reader PRIVATE LINKER:--wrap=setrlimit)
endif()

add_library(scarce_memory MODULE faults/scarce_memory.cpp)
target_link_libraries(scarce_memory PRIVATE clr_settings clr_own_runtime)

add_executable(without-landlock faults/without_landlock.cpp)
target_link_libraries(without-landlock PRIVATE clr_settings)

# The second, like the Khronos loader, exports no function of an extension but those that share memory with GL.
file(READ ${PROJECT_BINARY_DIR}/layer/exports.map plain_exports)
string(REGEX REPLACE "cl[A-Za-z0-9]+(EXT|KHR); " "" core_exports "${plain_exports}")
file(REAL_PATH ${OPENCL_LIBRARY} real_loader)
foreach(kind plain core)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${kind}_exports.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "${${kind}_exports}")
  add_library(${kind}_loader SHARED faults/plain_loader.cpp)
  target_link_libraries(${kind}_loader PRIVATE clr_settings clr_own_runtime)
  target_compile_definitions(${kind}_loader PRIVATE REAL_LOADER="${real_loader}")
  target_link_options(${kind}_loader PRIVATE LINKER:--version-script=${exports} LINKER:--undefined-version)
  set_target_properties(${kind}_loader PROPERTIES
    OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${kind}-loader)
endforeach()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
clr_share_headers(test_support test)
target_link_libraries(test_support PUBLIC fuzz_targets GTest::gtest)
target_compile_definitions(test_support PUBLIC BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

include(GoogleTest)
# Makes one program of the tests in a folder, and gives them the folder's name as their label.
function(clr_add_test_program target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${target} ${sources})
  clr_share_headers(${target} test)
  target_link_libraries(${target} PRIVATE test_support GTest::gtest_main)
  add_dependencies(${target} clreplay)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 LABELS ${folder})
endfunction()

clr_add_test_program(clreplay-unit-tests unit)
clr_add_test_program(clreplay-tests end_to_end)
clr_add_test_program(clreplay-windows-tests windows)
add_dependencies(clreplay-windows-tests fault_layer)
add_dependencies(clreplay-tests samples test-programs plugin opener fault_layer plain_loader core_loader scarce_memory
  without-landlock)

find_package(Python3 REQUIRED)
foreach(script layers run_tests)
  add_test(NAME Scripts.${script} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/suites/${script}_test.py)
  set_tests_properties(Scripts.${script} PROPERTIES TIMEOUT 300 LABELS unit)
endforeach()
