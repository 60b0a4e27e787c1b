#include "replay/record/capture.hpp"

#include <climits>

#include "replay/cli/command_line.hpp"
#include "replay/text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct CaptureArguments : Options {
  Text action = positional("ACTION", "\"start\" opens a window, and \"stop\" closes it");
  Text process = positional("PID", "The process of the application, or that of \"clreplay record\"");
};

int capture(const CaptureArguments& arguments, const Invocation&) {
  const bool starts = arguments.action == "start";
  const uint64_t process = whole_number(arguments.process).value_or(0);
  if ((!starts && arguments.action != "stop") || process == 0 || process > INT_MAX)
    throw Error("capture needs \"start\" or \"stop\" and the number of a process, as in: clreplay capture start 4711");
  const CaptureRequest request = starts ? CaptureRequest::start : CaptureRequest::stop;
  for (const auto& [id, text] : request_capture(request, static_cast<int>(process))) {
    const std::string pending = formatted("will {} recording at its next OpenCL call", arguments.action);
    print(formatted("process {} {}\n", id, text.value_or(pending)));
  }
  return 0;
}

const CommandEntry capture_entry(
    25, "capture", capture, "Start or stop recording an application that is running",
    "clreplay record --paused -- ./app &\nclreplay capture start $!\nclreplay capture stop $!",
    {CommonOption::json, CommonOption::no_sandbox});

}  // namespace
}  // namespace clr
