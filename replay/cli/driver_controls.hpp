#pragma once

#include "replay/cli/command_line.hpp"
#include "replay/os/scratch.hpp"
#include "replay/run/catalog.hpp"

namespace clr {

/// What a driver's engineer can set and see, for each side of a replay.
struct DriverArguments : Options {
  explicit DriverArguments(const Options& options) : Options(options) {}

  Texts variables = texts("--env", "NAME=VALUE", "Set a variable for the driver of --device");
  Texts reference_variables = texts("--reference-env", "NAME=VALUE", "Set a variable for the driver of --reference");
  Flag log = flag("--driver-log", "Show what the drivers write to standard error");
  Text dumps =
      text("--driver-dumps", "DIR", "Keep the drivers' caches and dumps in this new folder, which they may write to");
};

/// It has to outlive the runs of the devices that it has prepared.
class DriverControls {
 public:
  /// Throws Error if the arguments make no sense.
  DriverControls(const DriverArguments& arguments, bool has_reference);

  Target for_device(Target target) { return prepared(std::move(target), variables_, "device"); }
  Target for_reference(Target target) { return prepared(std::move(target), reference_variables_, "reference"); }

 private:
  Target prepared(Target target, const std::vector<Variable>& variables, const std::string& side);

  const DriverArguments& arguments_;
  std::vector<Variable> variables_;
  std::vector<Variable> reference_variables_;
  std::optional<ScratchFolder> caches_;
};

}  // namespace clr
