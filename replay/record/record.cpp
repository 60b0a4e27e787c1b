#include "replay/record/record.hpp"

#include <filesystem>

#include "replay/os/installed.hpp"
#include "trace/os/file.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// `run` is where the application's processes report.
Environment recording_environment(const Recording& recording, const ScratchFolder& run) {
  Environment environment{{contract::file_variable, recording.file}, {contract::run_variable, run.path()}};
  if (recording.sync) environment[contract::sync_variable] = "1";
  if (recording.every_launch) environment[contract::every_launch_variable] = "1";
  if (recording.prefer_source) {
    environment[contract::prefer_source_variable] = "1";
    std::filesystem::create_directory(run.file("cache"));
    environment["XDG_CACHE_HOME"] = run.file("cache");
  }
  return environment;
}

}  // namespace

Recorded record_application(const std::vector<std::string>& application, Recording recording,
                            ApplicationOutput output) {
  namespace fs = std::filesystem;
  recording.file = fs::absolute(recording.file).lexically_normal().generic_string();
  for (const std::string& word : application) refuse_to_overwrite(word, recording.file);
  refuse_to_overwrite(find_program(application[0]), recording.file);
  // For the notes that the application's processes leave. A full disk must not keep it from running.
  const ScratchFolder run(scratch_place_with_room());
  Launching launching{application, recording_environment(recording, run)};
  os::add_recorder(launching, recording.via, run);
  const os::Handle errors = os::standard_error();
  if (output == ApplicationOutput::to_errors) launching.output = &errors;
  const Exit exit = run_application(launching);
  return {exit, split(read_whole_file(run.file(contract::trace_list)).value_or(""), '\0'),
          fs::exists(run.file(contract::called_marker)), fs::exists(run.file(contract::stopped_marker))};
}

}  // namespace clr
