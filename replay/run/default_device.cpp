#include "replay/run/default_device.hpp"

#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

Target chosen_or_recorded(const std::string& name, const Survey& survey, Catalog& catalog, Remarks& remarks) {
  if (!name.empty()) return catalog.choose(name);
  const Device* wanted = survey.suspected_device();
  if (wanted == nullptr) return catalog.choose("cpu");
  if (const auto recorded = catalog.find_recorded(*wanted)) return *recorded;
  remarks.add(formatted("the {} device, {}, is not here, so the CPU is used",
                        survey.facts.fault_summary ? "suspected" : "recorded", device_label(*wanted)));
  return catalog.choose("cpu");
}

}  // namespace clr
