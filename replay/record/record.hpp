#pragma once

#include "replay/record/environment.hpp"

namespace clr {

struct Recorded {
  Exit exit;
  std::vector<std::string> traces;  ///< One for each process that has used OpenCL.
  bool has_called = false;          ///< It has made an OpenCL call that could be seen.
  bool has_stopped = false;         ///< The layer has had to give up.
};

/// Runs an application with the layer in it. Throws Error if the trace would overwrite it or one of its arguments.
Recorded record_application(const std::vector<std::string>& application, Recording recording, ApplicationOutput output);

}  // namespace clr
