#include "replay/cli/outputs.hpp"

#include <filesystem>

#include "replay/profile/timeline.hpp"
#include "trace/text.hpp"

namespace clr {

void require_writable_outputs(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) refuse_to_overwrite(input, output);
    const PendingFile writable(output);
    if (!taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(output))).second)
      throw Error(formatted("{} is named for two outputs; give each its own file", output));
  }
}

void TimingArguments::declare(Options& options) {
  options.flag("--profile", profile, "Print the time per kernel; with --reference, for both side by side");
  options.text("--timeline", "FILE", timeline, "Write when each command ran, as Chrome trace JSON for Perfetto");
}

void TimingArguments::deliver(const OpenTrace& trace, const Configuration& device, const Run& run,
                              const std::optional<Configuration>& reference, const std::optional<Run>& reference_run,
                              double timeout, Report& report) const {
  if (!wanted()) return;
  std::vector<std::pair<Configuration, const Run*>> runs{{device, &run}};
  if (reference) runs.emplace_back(*reference, &*reference_run);
  const std::vector<TimedRun> timed = timed_runs(trace, runs, timeout, report.warnings);
  if (profile) report.profile = profile_of(trace.file, timed);
  if (timeline.empty()) return;
  PendingFile output(timeline);
  write_timeline(output.create(), trace.file, timed);
  output.commit();
}

void declare_html(Options& options, std::string& path) {
  options.text("--html", "FILE", path, "Also write the report as one page, with the source and pictures of the values");
}

void write_output(const std::string& path, const std::string& content) {
  PendingFile output(path);
  output.create().write_at(0, bytes_of(content));
  output.commit();
}

}  // namespace clr
