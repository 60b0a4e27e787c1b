#pragma once

#include "replay/os/process.hpp"
#include "replay/os/scratch.hpp"

namespace clr {

struct Recording {
  std::string file;
  std::string via = "auto";
  bool prefer_source = false;
  bool every_launch = false;
  bool sync = false;
};

/// The changes to the environment that get the layer into an application and its children. `run` is where they report.
Environment recording_environment(const Recording& recording, const ScratchFolder& run);

}  // namespace clr
