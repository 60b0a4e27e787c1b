#pragma once

#include "replay/compare/traces.hpp"

namespace clr {

class LineUp;

enum class Aspect : uint8_t { calls, source, options, inputs, results };

inline constexpr std::array all_aspects{Aspect::calls, Aspect::source, Aspect::options, Aspect::inputs,
                                        Aspect::results};
std::string_view aspect_name(Aspect aspect);

/// A place where two recordings differ.
struct Discrepancy {
  struct Place {
    CommandNumber command = 0;  ///< Zero if this side has no counterpart.
    std::string description;
    std::string detail;  ///< What this side has there.
  };

  Aspect aspect = Aspect::calls;
  std::string summary;
  Place expected;
  Place actual;
  /// The first read-back that differs is computed from it.
  bool leads_to_difference = false;
};

/// How two separate recordings relate.
struct Correspondence {
  uint64_t launches = 0;  ///< That have a counterpart.
  uint64_t readbacks = 0;
  uint64_t reordered = 0;
  /// At most one for each aspect. The first is where they part: what the first wrong result comes from, if there is
  /// one.
  std::vector<Discrepancy> discrepancies;
  bool inputs_unsettled = false;

  /// "same", "close", "different" or "not compared".
  std::string_view state_of(Aspect aspect, const Comparison& comparison) const;
};

/// Also sets the comparison's `other_work` if the work differs.
Correspondence find_discrepancies(const LineUp& lined, Comparison& comparison);

}  // namespace clr
