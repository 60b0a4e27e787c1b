#pragma once

#include <optional>
#include <string>
#include <vector>

namespace clr {

enum class CaptureRequest : unsigned char { start, stop };

struct CaptureAnswer {
  int process = 0;
  /// What the recorder says of the process. Nothing if that has made no OpenCL call since, and the request stands.
  std::optional<std::string> text;
};

/// Asks the recorder in a process, and in each of its descendants, to open or close a window. Throws Error if there is
/// none that could.
std::vector<CaptureAnswer> request_capture(CaptureRequest request, int process);

}  // namespace clr
