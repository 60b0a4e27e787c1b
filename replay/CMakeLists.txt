add_library(clr_staging STATIC source/staging.cpp)
target_link_libraries(clr_staging PUBLIC clr_trace)

add_executable(clreplay-worker
  run/worker/api.cpp run/worker/channel.cpp run/worker/executor.cpp run/worker/executor_kernels.cpp
  run/worker/executor_memory.cpp run/worker/executor_programs.cpp run/worker/executor_transfers.cpp
  run/worker/jobs.cpp run/worker/main.cpp run/worker/relocation.cpp)
target_link_libraries(clreplay-worker PRIVATE clr_staging clr_own_runtime)
set_target_properties(clreplay-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLR_PRIVATE_DIR})

add_library(clr_replay STATIC
  compare/readback.cpp compare/tolerance.cpp compare/traces.cpp compare/type_choice.cpp compare/verdict.cpp
  diagnose/as_recorded.cpp diagnose/checker.cpp diagnose/diagnose.cpp diagnose/experiments.cpp
  diagnose/experiments_driver.cpp diagnose/experiments_float.cpp diagnose/experiments_program.cpp diagnose/finding.cpp
  diagnose/fresh_memory.cpp diagnose/host_sync.cpp diagnose/kernel_faults.cpp diagnose/lab.cpp
  diagnose/recorded_suspect.cpp diagnose/simulator_log.cpp diagnose/trim.cpp diagnose/walk.cpp
  record/application.cpp record/environment.cpp
  report/diagnosis_text.cpp report/json_report.cpp report/progress.cpp report/terminal.cpp report/text_report.cpp
  rewrite/adapt.cpp rewrite/flags.cpp rewrite/rebuild.cpp rewrite/rewrite.cpp rewrite/runnable.cpp
  run/bench.cpp run/catalog.cpp run/drivers.cpp run/interrupt.cpp run/process.cpp run/run_trace.cpp
  run/scratch.cpp run/session.cpp
  source/kernel_types.cpp source/language_features.cpp source/libclang.cpp source/value_type.cpp
  state/contents.cpp state/describe.cpp state/needs.cpp state/objects.cpp state/survey.cpp state/tracker.cpp
  state/tracker_memory.cpp state/work.cpp)
target_link_libraries(clr_replay PUBLIC clr_staging)
target_compile_definitions(clr_replay PRIVATE CLR_WORKER="${CLR_PRIVATE_DIR}/clreplay-worker")

add_executable(clreplay
  cli/command_line.cpp cli/comparing.cpp cli/devices.cpp cli/diagnose.cpp cli/diff.cpp cli/info.cpp cli/main.cpp
  cli/record.cpp cli/replay.cpp cli/trim.cpp)
target_link_libraries(clreplay PRIVATE clr_replay clr_own_runtime)
add_dependencies(clreplay clreplay-worker clrecord clr_loader_stand_in)

install(TARGETS clreplay RUNTIME DESTINATION bin)
install(TARGETS clreplay-worker RUNTIME DESTINATION ${CLR_PRIVATE_DIR})
