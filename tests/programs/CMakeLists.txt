clr_glob(program_sources *.cpp)
list(FILTER program_sources EXCLUDE REGEX "/(plugin|opener.*)\\.cpp$")
add_executable(test-programs ${program_sources})
clr_add_header_set(program tests/programs/program.hpp)
clr_share_headers(test-programs program)
target_link_libraries(test-programs PRIVATE sample_host)

find_program(SPIRV_ASSEMBLER spirv-as REQUIRED)
set(module ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/store_constant.spv)
add_custom_command(OUTPUT ${module} DEPENDS store_constant.spvasm
  COMMAND ${SPIRV_ASSEMBLER} --target-env spv1.0 ${CMAKE_CURRENT_SOURCE_DIR}/store_constant.spvasm -o ${module})
target_sources(test-programs PRIVATE ${module})

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE sample_host)

clr_glob(opener_sources opener*.cpp)
add_executable(opener ${opener_sources})
target_link_libraries(opener PRIVATE clr_settings clr_own_runtime)
