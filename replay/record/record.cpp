#include "replay/record/record.hpp"

#include <filesystem>

#include "trace/os/file.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr {

Recorded record_application(const std::vector<std::string>& application, Recording recording,
                            ApplicationOutput output) {
  namespace fs = std::filesystem;
  recording.file = fs::absolute(recording.file).lexically_normal();
  for (const std::string& word : application) refuse_to_overwrite(word, recording.file);
  refuse_to_overwrite(find_program(application[0]), recording.file);
  // For the notes that the application's processes leave. A full disk must not keep it from running.
  const ScratchFolder run(scratch_place_with_room());
  const Exit exit = run_application(application, recording_environment(recording, run), output);
  return {exit, split(read_whole_file(run.file(contract::trace_list)).value_or(""), '\0'),
          fs::exists(run.file(contract::called_marker)), fs::exists(run.file(contract::stopped_marker))};
}

}  // namespace clr
