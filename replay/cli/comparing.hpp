#pragma once

// What the commands that compare have in common.

#include "replay/cli/command_line.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

struct ComparingArguments {
  Tolerance tolerance;
  std::vector<std::string> types;
  std::optional<double> timeout;

  void declare(Options& options);
  /// Throws Error if they make no sense.
  JudgeOptions judge_options() const;
};

void declare_timeout(Options& options, std::optional<double>& timeout);
/// Throws Error for zero.
double timeout_or_default(std::optional<double> timeout);

/// Opens a trace and checks all of it, so that damage is found before any driver is started.
std::unique_ptr<OpenTrace> open_verified(const std::string& path);
/// The device that the user named; failing that the recorded one, or the CPU.
Target chosen_or_recorded(const std::string& name, const Survey& survey, Catalog& catalog, Remarks& remarks);
/// Returns the exit status.
int deliver(const Report& report, const Invocation& invocation);

}  // namespace clr
