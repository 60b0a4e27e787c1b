#pragma once

#include "replay/diagnose/divergence.hpp"
#include "replay/diagnose/step_list.hpp"

namespace clr {

struct PartingOptions {
  /// The wrong value to explain. By default it is the first, or the first that `item` stores.
  std::optional<WrongValues::Value> value;
  std::optional<Size3> item;
  StepFilter filter;
  bool shows_operands = true;
  double seconds_for_cures = 30;  ///< To find the statements that cannot be watched.
};

/// Finds the first statement that gives another result on the suspect from equal inputs, and that the wrong value
/// follows from. Where it cannot, the result names the obstacle. It has no wrong value if `item` stores none.
Stepping find_parting(Testbed& testbed, const KernelFeatures& features, const Divergence& divergence,
                      const Configuration& suspect, const PartingOptions& options);

}  // namespace clr
