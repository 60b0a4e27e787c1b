#pragma once

#include "replay/state/objects.hpp"
#include "trace/step.hpp"
#include "trace/trace_file.hpp"

namespace clr {

/// "command 14 (launch 2 of kernel blur)".
std::string describe(const Step& step, const Effects& effects);

struct FoundCommand {
  std::string description;
  uint64_t launch = 0;
  KernelRef kernel;  ///< That it launches or sets up.
  ProgramRef built;  ///< By a build or a link.
};

/// Reads the trace up to the command.
FoundCommand find_command(const TraceFile& trace, CommandNumber number);
inline std::string describe_command(const TraceFile& trace, CommandNumber number) {
  return find_command(trace, number).description;
}

/// "argument 1 (out)".
std::string describe_argument(const KernelInfo& kernel, uint32_t index);
/// "64x48".
std::string extent_text(const Size3& sizes, uint32_t dimensions);

}  // namespace clr
