#pragma once

// A user's own experiments. The edited trace is written out as a trace like any other, so that what a device needs, the
// types that are compared and what --save keeps all follow the edits.

#include "replay/os/scratch.hpp"
#include "replay/rewrite/flags.hpp"
#include "replay/survey/survey.hpp"

namespace clr {

struct Edits {
  std::string source;                  ///< A folder that `extract` wrote.
  std::vector<std::string> arguments;  ///< [KERNEL.]ARGUMENT=[TYPE:]VALUE
  std::string stop_at;                 ///< A launch's number.
  bool reads_last_launch = false;      ///< A trace that is stopped early ends by reading what that launch could write.
  bool stops_contraction = false;
  FlagChange flags;  ///< For every device.

  bool empty() const {
    return source.empty() && arguments.empty() && stop_at.empty() && !stops_contraction && flags.empty();
  }
};

/// An edit that is checked against the whole trace.
class UserEdit {
 public:
  virtual ~UserEdit() = default;
  /// The effects are those of the step as it was recorded.
  virtual void apply(Step& step, const Effects& effects) = 0;
  /// After the last step: what it changed, as a few words each. Throws Error if it named nothing.
  virtual std::vector<std::string> conclude(Remarks& remarks) = 0;
};

std::unique_ptr<UserEdit> edit_sources(const TraceFile& trace, const std::string& folder);
std::unique_ptr<UserEdit> edit_arguments(const TraceFile& trace, const std::vector<std::string>& settings);

class EditedTrace {
 public:
  /// The trace's warnings move to `remarks`, since they are the same for each version of it.
  EditedTrace(std::unique_ptr<OpenTrace> recorded, const Edits& edits, Remarks& remarks);

  /// It ends where the edited one does, but has the recorded sources and arguments.
  const OpenTrace& unedited() const { return *unedited_; }
  const OpenTrace& edited() const { return edited_ ? *edited_ : *unedited_; }
  /// "a.cl edited"; empty if nothing but the end has changed.
  const std::string& changes() const { return changes_; }
  /// ", with a.cl edited, up to launch 3"; empty if nothing has changed.
  const std::string& label() const { return label_; }

 private:
  std::unique_ptr<ScratchFolder> scratch_;
  std::unique_ptr<OpenTrace> unedited_;
  std::unique_ptr<OpenTrace> edited_;
  std::string changes_;
  std::string label_;
};

}  // namespace clr
