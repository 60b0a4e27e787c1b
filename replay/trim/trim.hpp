#pragma once

#include "replay/run/run_trace.hpp"
#include "trace/numbers.hpp"

namespace clr {

/// "7", "7-12" or "7-". Throws Error unless the trace has them.
NumberRange launches_to_keep(const std::string& text, const Launches& all);

/// Writes a trace of just these launches and the commands among them. Its uploads are what their memory held on
/// `device`, and its read-backs what they left there. Returns how the device stopped in them, if it did.
std::optional<Stop> trim(const OpenTrace& trace, NumberRange range, const Target& device, double timeout, File output);

}  // namespace clr
