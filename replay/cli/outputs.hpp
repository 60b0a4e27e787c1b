#pragma once

// The files that a report can go to, besides standard output.

#include "replay/cli/command_line.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

/// Throws Error now, before the work is done, if an output could not be written or would destroy an input or another
/// output. Empty paths are ignored.
void require_writable_outputs(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

struct TimingArguments {
  bool profile = false;
  std::string timeline;

  void declare(Options& options);
  bool wanted() const { return profile || !timeline.empty(); }
  /// Adds the profile to the report, and writes the timeline.
  void deliver(const OpenTrace& trace, const Configuration& device, const Run& run,
               const std::optional<Configuration>& reference, const std::optional<Run>& reference_run, double timeout,
               Report& report) const;
};

void declare_html(Options& options, std::string& path);
void write_output(const std::string& path, const std::string& content);

}  // namespace clr
