#pragma once

#include "replay/diagnose/testbed.hpp"
#include "replay/run/test_case.hpp"

namespace clr {

/// Where a reduction starts.
struct Start {
  TestCase test;
  Configuration reference;
  std::optional<Finding> finding;
  bool is_one_launch = false;
  /// For a slice: how far into its launch it lies, from 0 to 1, and the work-items of that launch.
  std::optional<double> position;
  uint64_t work_items = 0;
};

/// Offers `accept` each case that may show a fault of the suspect, until it takes one: launches that go wrong on their
/// own, and failing that the whole trace. Returns false if it takes none; `diagnosis` then has what was found instead.
bool locate_fault(const OpenTrace& trace, Testbed& testbed, Catalog& catalog, Diagnosis& diagnosis,
                  const std::function<bool(Start)>& accept);

}  // namespace clr
