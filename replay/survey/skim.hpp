#pragma once

#include "replay/survey/survey.hpp"

namespace clr {

/// The part of a survey that `record` ends with: the facts, the device, the warnings, and the numbers of builds,
/// launches and read-backs. A long trace in which nothing is amiss is only skimmed, at a few nanoseconds a command,
/// since the time counts as the recorder's.
Survey skim_trace(const TraceFile& trace);

}  // namespace clr
