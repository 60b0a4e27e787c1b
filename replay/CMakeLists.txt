# All that the worker shares with clreplay, besides its confinement.
clr_glob(common_sources os/*.cpp run/chunk_file.cpp run/protocol.cpp source/staging.cpp)
add_library(clr_common STATIC ${common_sources})
clr_share_headers(clr_common trace)
target_link_libraries(clr_common PUBLIC clr_trace PRIVATE $<$<PLATFORM_ID:Windows>:shlwapi>)

clr_glob(confined_sources sandbox/confined/*.cpp)
add_library(clr_confined STATIC ${confined_sources})
clr_share_headers(clr_confined trace)
target_link_libraries(clr_confined PUBLIC clr_trace)

add_executable(clreplay-reader sandbox/reader/main.cpp)
target_link_libraries(clreplay-reader PRIVATE clr_common clr_confined clr_own_runtime)

file(GLOB worker_sources CONFIGURE_DEPENDS run/worker/*.cpp)
add_executable(clreplay-worker ${worker_sources})
clr_share_headers(clreplay-worker trace)
target_link_libraries(clreplay-worker PRIVATE clr_common clr_confined clr_own_runtime)
set_target_properties(clreplay-worker clreplay-reader PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLR_PRIVATE_DIR})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
clr_glob(replay_sources */*.cpp run/remote/*.cpp)
# The upper layers have a larger set of precompiled headers.
file(GLOB job_sources CONFIGURE_DEPENDS archive/*.cpp checks/*.cpp diagnose/*.cpp export/*.cpp page/*.cpp reduce/*.cpp
  report/*.cpp sanitize/*.cpp step/*.cpp trials/*.cpp trim/*.cpp verdict/*.cpp)
add_library(clr_jobs OBJECT ${job_sources})
clr_share_headers(clr_jobs job)
target_link_libraries(clr_jobs PRIVATE clr_trace)
list(REMOVE_ITEM replay_sources ${command_sources} ${common_sources} ${job_sources})
file(GLOB assets CONFIGURE_DEPENDS page/*.css page/*.js export/runtime.* instrument/runtime/*)
set(embed ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_custom_command(OUTPUT assets.cpp DEPENDS ${assets} ${embed}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cpp -P ${embed} -- ${assets})
add_library(clr_replay STATIC ${replay_sources} assets.cpp $<TARGET_OBJECTS:clr_jobs>)
clr_share_headers(clr_replay replay)
if(CLR_SHARE_HEADER_CODE)
  clr_hold_header_code(clr_replay replay job)
endif()
target_link_libraries(clr_replay PUBLIC clr_common clr_confined PRIVATE ${PNG_LIBRARY} ${ZLIB_LIBRARY})
target_compile_definitions(clr_replay PRIVATE
  CLR_WORKER="${CLR_PRIVATE_DIR}/clreplay-worker${CMAKE_EXECUTABLE_SUFFIX}"
  CLR_READER="${CLR_PRIVATE_DIR}/clreplay-reader${CMAKE_EXECUTABLE_SUFFIX}")

# These wait for devices and word the results, so they are compiled for the speed of the build.
file(GLOB cold_sources CONFIGURE_DEPENDS archive/*.cpp cli/*.cpp diagnose/*.cpp export/*.cpp instrument/*.cpp page/*.cpp
  reduce/*.cpp report/*.cpp run/remote/*.cpp sanitize/*.cpp step/*.cpp trials/*.cpp
  checks/examiner*.cpp checks/*_checker.cpp)
# These of them go through every element of a buffer, or every command of a trace.
file(GLOB hot_sources diagnose/ancestry.cpp diagnose/course.cpp diagnose/divergence.cpp diagnose/fresh_memory.cpp
  diagnose/host_sync.cpp diagnose/pacer.cpp diagnose/wrong_values.cpp export/expectations.cpp export/script*.cpp
  page/values_section.cpp reduce/passes_data.cpp trials/not_finite.cpp trials/watch_log.cpp)
list(REMOVE_ITEM cold_sources ${hot_sources})
if(NOT CLR_SANITIZER)
  set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
endif()

add_executable(clreplay ${command_sources})
clr_share_headers(clreplay job)
target_link_libraries(clreplay PRIVATE clr_replay clr_own_runtime)
add_dependencies(clreplay clreplay-worker clreplay-reader clrecord clr_loader_stand_in)

if(WIN32)
  foreach(program clreplay clreplay-worker clreplay-reader)
    target_sources(${program} PRIVATE os/manifest.rc)
    # Deeply nested source needs as much stack as it has on other systems.
    target_link_options(${program} PRIVATE LINKER:--stack,0x800000)
  endforeach()
else()
  # The man pages and the bash completion come from the program's own table of commands.
  add_custom_command(TARGET clreplay POST_BUILD COMMAND clreplay --write-manual ${PROJECT_BINARY_DIR}/share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
endif()

install(TARGETS clreplay RUNTIME DESTINATION bin)
install(TARGETS clreplay-worker clreplay-reader RUNTIME DESTINATION ${CLR_PRIVATE_DIR})
