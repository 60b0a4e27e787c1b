#pragma once

// What the commands that run a trace and compare its results share: their options, their device and their report.

#include "replay/cli/command_line.hpp"
#include "replay/run/default_device.hpp"
#include "replay/run/store_probe.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

Options::Number timeout_option(Options& options);
/// Throws Error, which names the option, for zero.
double seconds_of(std::string_view option, std::optional<double> given, double usual);
inline double timeout_or_default(std::optional<double> given) {
  return seconds_of("--timeout", given, default_timeout);
}
/// `what` says what a job does: "Entries to run".
Options::Number jobs_option(Options& options, const char* what);
/// Throws Error if it makes no sense.
size_t jobs_or_default(std::optional<double> given);

Options::Texts shape_option(Options& options);
/// Throws Error if one makes no sense.
ShapeOptions shapes_given(const std::vector<std::string>& texts);

struct ComparingArguments : Options {
  explicit ComparingArguments(const Options& options) : Options(options) {}

  Flag exact = flag("--exact", "Allow no floating-point tolerance");
  Number ulp = number("--ulp", "N", "Floats this many representable values apart are close");
  Number relative = number("--rel", "X", "Floats within this fraction of each other are close");
  Number absolute = number("--abs", "X", "Floats within this distance are close");
  Number integer = number("--int-abs", "N", "Integers within this distance are close");
  Number outliers = number("--outliers", "F", "This fraction of a read-back's values may lie outside the tolerance");
  Texts types = texts("--type", "[WHAT=]TYPE",
                      "Compare as this type; WHAT is a buffer's number, an argument's name or KERNEL.ARGUMENT");
  Number timeout = timeout_option(*this);

  /// Throws Error if they make no sense.
  JudgeOptions judge_options() const;
};

/// Opens a trace and checks all of it, so that damage is found before any driver is started.
std::unique_ptr<OpenTrace> open_verified(const std::string& path);
/// The same for a small trace. A large one would come from the disk twice, so its data is checked as it is used.
std::unique_ptr<OpenTrace> open_for_one_pass(const std::string& path);
/// The same, for a replay on the recorded device. A long trace takes as long to survey as a GPU's driver takes to
/// start, so the catalog looks for that device meanwhile.
std::unique_ptr<OpenTrace> open_while_finding_device(const std::string& path, Catalog& catalog);
/// Returns the exit status.
int deliver(const Report& report, const Invocation& invocation);

}  // namespace clr
