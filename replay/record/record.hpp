#pragma once

#include "replay/os/process.hpp"

namespace clr {

struct Recording {
  std::string file;
  std::string via = "auto";
  bool prefer_source = false;
  bool every_launch = false;
  bool sync = false;
  std::string launches;  ///< As the user gave it, like the next.
  std::string keep_last;
  bool paused = false;
  std::string host_stores = "auto";
  std::string note;
};

enum class ApplicationOutput : uint8_t { own, to_errors };

struct Recorded {
  Exit exit;
  std::vector<std::string> traces;  ///< One for each process that has used OpenCL, or each of its windows.
  bool has_called = false;          ///< It has made an OpenCL call that could be seen.
  bool has_stopped = false;         ///< The layer has had to give up.
};

/// Runs an application with the layer in it. Throws Error if the trace would overwrite it or one of its arguments.
Recorded record_application(const std::vector<std::string>& application, Recording recording, ApplicationOutput output);

}  // namespace clr
