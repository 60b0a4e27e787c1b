#pragma once

#include "replay/reduce/oracle.hpp"

namespace clr {

/// Where a reduction starts.
struct Start {
  TestCase test;
  Configuration reference;
  std::optional<Finding> finding;
  bool is_one_launch = false;
};

/// Offers `accept` each case that may show a fault of the lab's suspect, until it takes one: launches that go wrong on
/// their own, and failing that the whole trace. Throws Error with the reason if it takes none.
void locate_fault(Lab& lab, const std::function<bool(Start)>& accept);

}  // namespace clr
