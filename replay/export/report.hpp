#pragma once

// What an export says in words: REPORT.md, and the program's own account of itself.

#include "replay/export/translator.hpp"

namespace clr::repro {

struct Subject {
  const OpenTrace& trace;
  const Expectations& expectations;

  /// The device under suspicion, as far as the trace knows.
  std::optional<Device> device() const;
  /// Whether a device other than the suspect gave the expected values.
  bool is_confirmed() const;
  /// A sentence that says whose the expected values are.
  std::string expected_origin() const;
};

/// The lines of the program's first comment.
Words heading_of(const Subject& subject, const Language& language);
std::string report_of(const Subject& subject, const Inventory& inventory, const Script& script, const Words& warnings);

}  // namespace clr::repro
