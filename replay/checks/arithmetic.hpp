// Integer division by zero and signed overflow, which Oclgrind does not look for: the source is made to check itself.
#pragma once

#include "replay/source/syntax.hpp"
#include "replay/state/fault.hpp"

namespace clr {

inline bool is_arithmetic(FaultKind kind) {
  return kind == FaultKind::division_by_zero || kind == FaultKind::signed_overflow;
}

/// Gives undefined operations another result, to see whether that matters.
struct Substitution {
  FaultKind kind = FaultKind::division_by_zero;
  std::optional<uint32_t> site;  ///< Nothing for all of the kind.
  int64_t flipped_bits = 0;
};

struct ArithmeticChecks {
  std::set<FaultKind> kinds;
  Substitution substitution;
  /// An operation's site is this, plus the offset of its operator in the text.
  uint32_t first_site = 0;
};

/// The source, printing a line each time that an operation is undefined. Nothing if it has no such operation to check.
std::optional<std::string> with_arithmetic_checks(const Syntax& syntax, const ArithmeticChecks& checks);

/// What those checks printed, with each site once. The faults have their work-items, and no place yet.
std::vector<Fault> arithmetic_faults(std::string_view output);

}  // namespace clr
