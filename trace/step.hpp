#pragma once

#include <optional>

#include "trace/records.hpp"

namespace clr {

/// A command with its annotations gathered, however late they were recorded. Rewrites, runs and comparisons work on
/// steps; only the container knows about the order in which the records arrived.
struct Step {
  CommandNumber number = 0;  ///< Zero for an Await.
  Command command;
  bool returned = false;  ///< A blocking call that returned before any other command, so its Await is folded in.
  std::optional<Outcome> outcome;
  std::optional<Blob> upload;
  bool upload_is_provisional = false;
  /// The host changed the source before it knew the write to be complete, so the upload has become provisional.
  bool source_changed = false;
  std::optional<Blob> readback;
  std::vector<Parameter> parameters;

  Step() = default;
  Step(CommandNumber at, Command what) : number(at), command(std::move(what)) {}

  bool failed() const { return outcome && outcome->status != 0; }
  /// Whether the command is the step's only record.
  bool is_bare() const { return !returned && !outcome && !upload && !readback && parameters.empty(); }
  /// Makes way for another command, which can then be decoded in place.
  void drop_annotations();
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&command);
  }
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&command);
  }
};

void annotate(Step& step, Record&& annotation);
/// The records that read back as this step, if they are stored at its number.
std::vector<Record> records_of(Step step);

}  // namespace clr
