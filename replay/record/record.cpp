#include "replay/record/record.hpp"

#include <filesystem>

#include "replay/os/installed.hpp"
#include "trace/os/file.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"
#include "trace/window_options.hpp"

namespace clr {
namespace {

/// `run` is where the application's processes report.
Environment recording_environment(const Recording& recording, const ScratchFolder& run) {
  Environment environment{{contract::file_variable, recording.file}, {contract::run_variable, run.path()}};
  if (recording.sync) environment[contract::sync_variable] = "1";
  if (recording.every_launch) environment[contract::every_launch_variable] = "1";
  if (recording.host_stores != "auto") environment[contract::host_stores_variable] = recording.host_stores;
  if (!recording.note.empty()) environment[contract::note_variable] = recording.note;
  if (recording.paused) environment[contract::paused_variable] = "1";
  if (!recording.launches.empty()) {
    NumberRange::parse("--launches", recording.launches);
    environment[contract::launches_variable] = recording.launches;
  }
  if (!recording.keep_last.empty()) {
    WindowOptions::parse_size("--keep-last", recording.keep_last);
    environment[contract::keep_last_variable] = recording.keep_last;
  }
  if (recording.prefer_source) {
    environment[contract::prefer_source_variable] = "1";
    // It has to outlast the cache folder below.
    if (const auto store = contract::source_store()) environment[contract::source_store_variable] = *store;
    std::filesystem::create_directory(run.file("cache"));
    environment["XDG_CACHE_HOME"] = run.file("cache");
  }
  return environment;
}

/// A window whose snapshot had to be given up has been removed, and is listed again when it is next tried.
std::vector<std::string> traces_listed_in(const ScratchFolder& run) {
  std::vector<std::string> traces;
  for (const std::string& path : split(read_whole_file(run.file(contract::trace_list)).value_or(""), '\0')) {
    if (std::ranges::count(traces, path) == 0 && std::filesystem::exists(path)) traces.push_back(path);
  }
  return traces;
}

}  // namespace

Recorded record_application(const std::vector<std::string>& application, Recording recording,
                            ApplicationOutput output) {
  namespace fs = std::filesystem;
  recording.file = fs::absolute(recording.file).lexically_normal().generic_string();
  for (const std::string& word : application) refuse_to_overwrite(word, recording.file);
  refuse_to_overwrite(find_program(application[0]), recording.file);
  // For the notes that the application's processes leave. A full disk must not keep it from running.
  const ScratchFolder run(os::place_for_recording());
  Launching launching{application, recording_environment(recording, run)};
  os::add_recorder(launching, recording.via, run);
  const os::Handle errors = os::standard_error();
  if (output == ApplicationOutput::to_errors) launching.output = &errors;
  const Exit exit = run_application(launching);
  return {exit, traces_listed_in(run), fs::exists(run.file(contract::called_marker)),
          fs::exists(run.file(contract::stopped_marker))};
}

}  // namespace clr
