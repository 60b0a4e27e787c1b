// What one work-item has done, statement by statement, as data.
#pragma once

#include "replay/instrument/watched.hpp"
#include "replay/state/objects.hpp"
#include "replay/text/remarks.hpp"

namespace clr {

struct SeenStep {
  uint64_t number = 0;  ///< Counted from one. The numbers of those that are folded away are missing.
  uint32_t site = 0;
  StepKind kind = StepKind::assignment;
  SourcePlace place;
  std::string expression;
  std::string type;
  std::string value;
  std::string address;                  ///< Of a store.
  std::optional<std::string> expected;  ///< The reference's value, if it has come the same way.
  bool differs = false;                 ///< Beyond rounding.
};

struct Operand {
  std::string expression;
  std::string actual;    ///< Empty if logging it on the suspect cures the fault.
  std::string expected;  ///< Empty without a reference.
};

/// A work-item at a statement.
struct Visit {
  Size3 item{};
  SourcePlace place;
  std::string statement;
};

/// The statement at which two devices part, or at which a value stops being finite.
struct TurningPoint {
  enum class Kind : uint8_t {
    result,     ///< It gives another value from equal inputs.
    rounding,   ///< Likewise, but by no more than rounding, which later statements magnify.
    operand,    ///< It reads another value than `origin` has left there.
    path,       ///< Its condition is equal, and the suspect goes another way.
    store,      ///< Its value and its address are equal, and the memory ends up different.
    atomic,     ///< An atomic function returns something else, as it may.
    range,      ///< It is one of those from `place` to `last_line`, and no watch can tell which.
    not_finite  ///< It makes a NaN or an infinity from finite operands.
  };

  Kind kind = Kind::result;
  SourcePlace place;
  uint32_t last_line = 0;
  std::string statement;
  std::string expression;  ///< The innermost part of it that is known to go wrong.
  std::string expected;
  std::string actual;
  std::vector<Operand> operands;
  uint64_t step = 0;  ///< Its number, if it is among the steps.
  std::optional<Visit> origin;
  bool is_unordered = false;    ///< No barrier lies between `origin` and it.
  std::optional<Visit> storer;  ///< Who stores the wrong value in the launch's output.
  std::vector<Visit> cures;     ///< Watching any one of these statements makes the launch right.

  static TurningPoint at(const Visit& visit, Kind kind) {
    return {kind, visit.place, visit.place.line, visit.statement, visit.statement};
  }
};

struct Stepping {
  uint64_t launch = 0;
  KernelRef kernel;
  std::string suspect;
  std::string reference;  ///< Empty if there is none.
  Size3 item{};
  uint32_t dimensions = 1;
  std::vector<SeenStep> steps;
  uint64_t steps_taken = 0;
  bool is_narrowed = false;  ///< The user has chosen lines or a name.
  bool is_excerpt = false;   ///< The steps are one stretch of a run that is too long to log.
  std::string wrong_value;   ///< Where it is; empty if the devices agree.
  std::string wrong_expected;
  std::string wrong_actual;
  std::optional<TurningPoint> first;
  std::string obstacle;  ///< Why there is a wrong value and no turning point.
  Remarks warnings;

  /// "5", or "3,4".
  std::string name_of(const Size3& id) const;
  int exit_status() const { return wrong_value.empty() ? 0 : 1; }
};

/// How many of the first and of the last executions of each site are kept.
struct Folding {
  size_t first = 0;
  size_t last = 0;
};

/// The indices that are kept of a list of steps, which is given by their sites. So are the few that lead up to
/// `around`.
std::vector<size_t> folded(const std::vector<uint32_t>& sites, Folding folding, std::optional<size_t> around);

}  // namespace clr
