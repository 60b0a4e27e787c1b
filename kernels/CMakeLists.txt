if(WIN32)
  # Its import library has the loader's name and functions.
  set(OPENCL_LIBRARY clr_loader_stand_in)
else()
  find_library(OPENCL_LIBRARY OpenCL REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

clr_glob(host_sources host*.cpp)
add_library(sample_host STATIC ${host_sources})
target_link_libraries(sample_host PUBLIC clr_settings clr_own_runtime ${OPENCL_LIBRARY})

add_custom_target(samples)
foreach(sample compensated_sum device_queue draining_basin long_search miscompile soft_rings tiled_blur)
  add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE sample_host)
  add_dependencies(samples ${sample})
endforeach()

add_executable(fault_case cases/causes.cpp cases/miscompiles.cpp cases/pipeline.cpp cases/stories.cpp)
target_link_libraries(fault_case PRIVATE sample_host)
add_dependencies(samples fault_case)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl cases/*.h)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()
