// From the records of a log to steps and values that a person can read.
#pragma once

#include "replay/diagnose/stepping.hpp"
#include "replay/trials/watch_log.hpp"
#include "replay/trials/watched_kernel.hpp"
#include "trace/numbers.hpp"

namespace clr {

/// The steps that a user has asked for.
struct StepFilter {
  NumberRange lines;
  std::string name;  ///< Of a variable, a parameter or a field that is assigned to; empty for all.

  bool is_all() const { return name.empty() && lines.first <= 1 && lines.last == UINT64_MAX; }
  bool holds(WatchedKernel& kernel, const WatchSite& site) const;
};

/// One value in a log.
struct Logged {
  const WatchLog& watch_log;
  size_t item;
  const LoggedType& type;
  ByteSpan bytes;

  std::optional<NamedAddress> address() const {
    return type.points_into ? watch_log.resolve(item, *type.points_into, bytes) : std::nullopt;
  }
  std::string text(const Watched& code) const;
  /// The largest among its finite floats.
  double magnitude() const;
  bool is_finite() const;
};

enum class Likeness : uint8_t { same, rounded, different };
/// Floats are rounded if their distance is small beside themselves or beside `scale`. Addresses are different only if
/// both are known.
Likeness likeness_of(const Logged& first, const Logged& second, double scale = 0);

/// One work-item's records in a log, and those of a second run that are shown beside them.
struct StepSource {
  WatchedKernel& kernel;
  const WatchLog& actual;
  const WatchLog* expected = nullptr;
  size_t item = 0;
};

/// Fills in the steps. Returns the number of the one that an entry has become, which is always kept, or else zero.
uint64_t list_steps(const StepSource& source, const StepFilter& filter, const WatchLog::Entry* marked,
                    Stepping& stepping);
/// Likewise from surveys that have kept the ends.
void list_ends(const StepSource& source, const StepFilter& filter, Stepping& stepping);

}  // namespace clr
