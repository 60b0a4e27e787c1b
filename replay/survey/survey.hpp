#pragma once

#include <unordered_set>

#include "replay/state/launches.hpp"
#include "replay/survey/needs.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// What one pass over a trace's records tells, without running anything.
struct Survey {
  Facts facts;
  uint64_t commands = 0;
  Launches launches;
  bool is_window = false;
  bool is_edited = false;  ///< A user has changed its work, which its read-backs therefore do not show.
  uint64_t readbacks = 0;
  uint64_t builds = 0;
  uint64_t failed_calls = 0;
  /// Everything that is missing from the trace or doubtful in it, as sentences.
  std::vector<std::string> warnings;
  /// The device that ran the first launch, or else the first one.
  std::optional<Device> device;
  Needs needs;
  /// Memory that the device may read before anything has filled it.
  std::unordered_set<Id> read_while_fresh;
  std::unordered_set<Id> binaries_used;
  /// The first call that the trace lacks and that may bear on any later command; zero if there is none.
  CommandNumber unknown_call = 0;
  /// The commands before it that use memory which depends on something that the trace lacks.
  std::unordered_set<CommandNumber> tainted;

  bool is_past_unknown_call(CommandNumber command) const { return unknown_call != 0 && command > unknown_call; }
  bool depends_on_gap(CommandNumber command) const {
    return is_past_unknown_call(command) || tainted.contains(command);
  }

  /// Whether the read-backs are those of a reference, and so may be called right.
  bool has_confirmed_values() const {
    return facts.origin.confirmed || (facts.fault_summary && !facts.fault_summary->keeps_values);
  }

  /// The device that the trace is about: the one that it was reduced for, or else the recorded one. Null for none.
  const Device* suspected_device() const {
    return facts.fault_summary ? &facts.fault_summary->suspect : device ? &*device : nullptr;
  }
};

Survey survey_trace(const TraceFile& trace);
/// Once all has been counted.
void warn_of_unread_window(Survey& survey);

/// A trace with its survey.
struct OpenTrace {
  explicit OpenTrace(const std::string& path) : file(path), survey(survey_trace(file)) {}

  TraceFile file;
  Survey survey;
};

}  // namespace clr
