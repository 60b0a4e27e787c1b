add_library(fuzz_targets STATIC ${CMAKE_CURRENT_SOURCE_DIR}/targets_text.cpp ${CMAKE_CURRENT_SOURCE_DIR}/targets_trace.cpp)
clr_share_headers(fuzz_targets test)
target_link_libraries(fuzz_targets PUBLIC clr_replay clr_includes PRIVATE GTest::gtest)

# Without libFuzzer the entry points are only compiled, which keeps them under the checks.
if(CLR_SANITIZER MATCHES fuzzer)
  add_executable(clreplay-fuzz main.cpp)
  target_link_options(clreplay-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(clreplay-fuzz OBJECT main.cpp)
endif()
target_link_libraries(clreplay-fuzz PRIVATE fuzz_targets)
