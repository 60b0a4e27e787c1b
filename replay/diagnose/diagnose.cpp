#include "replay/diagnose/stages.hpp"
#include "trace/text.hpp"

namespace clr {

Diagnosis diagnose(const OpenTrace& trace, const DiagnoseOptions& options) {
  Lab lab(trace, options);
  Diagnosis& diagnosis = lab.diagnosis;
  try {
    Checker checker(lab);
    const bool in_full = walk_launches(lab, checker);
    vary_fresh_memory(lab, checker);
    if (in_full) replay_as_recorded(lab);
  } catch (const OutOfTime&) {
    diagnosis.complete = false;
    diagnosis.warnings.add(
        formatted("the budget of {} s ran out with {} of {} launches compared, so there may be more to find; --budget "
                  "gives it longer",
                  options.budget, diagnosis.launches_compared, diagnosis.launches));
  }
  diagnosis.warnings.add(lab.types.warnings());
  // What is known to change a result matters more than what only could.
  const auto rank = [](const Finding& finding) {
    return std::tuple(finding.cause >= Cause::undetermined, is_harmless(finding.cause),
                      !finding.difference && !finding.stops_replay, finding.cause);
  };
  std::stable_sort(diagnosis.findings.begin(), diagnosis.findings.end(),
                   [&](const Finding& a, const Finding& b) { return rank(a) < rank(b); });
  return std::move(diagnosis);
}

}  // namespace clr
