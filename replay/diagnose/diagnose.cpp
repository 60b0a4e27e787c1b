#include "replay/diagnose/diagnose.hpp"

#include "replay/diagnose/stages.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

Diagnosis blank_diagnosis(const OpenTrace& trace, const Devices& devices, const DiagnoseOptions& options) {
  const std::string label = device_label(devices.suspected);
  Diagnosis diagnosis{
      .trace = trace.file.path(),
      .options = options,
      .suspect = devices.suspect ? label : formatted("the recording, made on {}, which is not here", label),
      .reference = devices.references[0].label(),
      .suspect_device = devices.suspected,
      .reference_device = devices.references[0].target.device,
      .suspect_is_here = devices.suspect.has_value(),
      .launches = trace.survey.launches,
      .warnings = devices.warnings};
  diagnosis.warnings.add(trace.survey.warnings);
  return diagnosis;
}

Diagnosis diagnose(const OpenTrace& trace, const DiagnoseOptions& options) {
  Catalog catalog;
  const Devices devices = choose_devices(trace, options, catalog);
  Testbed testbed(trace, devices, options);
  Diagnosis diagnosis = blank_diagnosis(trace, devices, options);
  try {
    const bool in_full = search_launches(trace, testbed, {}, diagnosis);
    if (auto finding = vary_fresh_memory(trace, testbed, diagnosis).finding) diagnosis.add(std::move(*finding));
    if (in_full) replay_as_recorded(trace, testbed, catalog, diagnosis);
  } catch (const OutOfTime&) {
    diagnosis.complete = false;
  }
  diagnosis.warnings.add(testbed.comparer.types().warnings());
  diagnosis.rank_findings();
  return diagnosis;
}

}  // namespace clr
