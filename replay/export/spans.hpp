#pragma once

// A read-back's comparison, as calls of the exported program's helper.

#include "replay/export/expectations.hpp"

namespace clr::repro {

/// Evenly spaced scalars of one type and tolerance. The numbers are those of the runtimes' helper.
struct Span {
  Scalar scalar;
  bool flattened = false;  ///< The elements are vectors or structs, and `index` counts their scalars.
  std::string member;
  uint64_t count = 0;
  uint64_t offset = 0;
  uint64_t stride = 0;
  uint64_t index = 0;
  std::vector<std::pair<std::string, double>> bounds;
};

/// A few gaps are left out of the spans. If there are more, they stay in `expected.written`; otherwise it is cleared.
/// Whatever is not compared is zeroed in `expected.data`: it is a stranger's leftovers.
std::vector<Span> spans_of(Expected& expected, const Access& access, TypeChoice& types, const Tolerance& tolerance);

}  // namespace clr::repro
