# What the tests run under Wine. The tests themselves are built for Linux.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_subdirectory(../../programs programs)

file(STRINGS ${PROJECT_SOURCE_DIR}/trace/entry_points.def names REGEX "^CLR_ENTRY")
list(TRANSFORM names REPLACE "^CLR_ENTRY.([A-Za-z0-9]+).*" "\\1=forward_\\1")
list(JOIN names "\n" exports)
file(CONFIGURE OUTPUT loader.def CONTENT "EXPORTS\n${exports}\n")
add_library(layered_loader MODULE layered_loader_windows.cpp ${CMAKE_CURRENT_BINARY_DIR}/loader.def)
set_target_properties(layered_loader PROPERTIES
  PREFIX "" OUTPUT_NAME OpenCL LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/layered-loader)
add_library(small_driver MODULE small_driver_windows.cpp)
foreach(library layered_loader small_driver)
  target_link_libraries(${library} PRIVATE clr_settings clr_own_runtime)
endforeach()

add_library(late_library SHARED late_library_windows.cpp)
target_link_libraries(late_library PRIVATE sample_host)
add_executable(late_caller late_caller_windows.cpp)
target_link_libraries(late_caller PRIVATE late_library sample_host)
