#include "replay/diagnose/diagnose.hpp"

#include <utility>

#include "replay/diagnose/stages.hpp"
#include "replay/run/default_device.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// A miscompile is shown from identical inputs, whatever they are, and a changed source is itself the gap.
bool stands_despite_gaps(const Finding& finding) {
  return finding.cause == Cause::compiler || finding.conclusion == Conclusion::changed_source ||
         is_harmless(finding.cause);
}

/// The search holds several copies of the trace's memory on the suspect, which must not run out of it.
bool can_replay_ahead(const Testbed& testbed, const DiagnoseOptions& options) {
  constexpr uint64_t copies = 16;
  const Survey& survey = testbed.trace.survey;
  return testbed.devices.suspect && options.selection.is_all() && survey.launches.count > many_launches &&
         survey.readbacks > 0 &&
         survey.needs.peak_memory() * copies <= limit_of(testbed.devices.suspected, CL_DEVICE_GLOBAL_MEM_SIZE);
}

void set_findings_aside(Testbed& testbed, Diagnosis& diagnosis) {
  const Selection& selection = diagnosis.options.selection;
  for (Finding& finding : std::exchange(diagnosis.findings, {})) {
    if (!selection.is_all() && !(finding.kernel && selection.holds(finding.launch, finding.kernel->name))) continue;
    if (testbed.suppressions.cover(finding)) {
      diagnosis.add_suppressed(std::move(finding));
    } else if (testbed.trace.survey.depends_on_gap(finding.command) && !stands_despite_gaps(finding)) {
      diagnosis.unverified.push_back(std::move(finding));
    } else {
      diagnosis.findings.push_back(std::move(finding));
    }
  }
}

/// No reference is asked, so none is looked for.
Diagnosis diagnose_nan(const OpenTrace& trace, const DiagnoseOptions& options) {
  Catalog catalog;
  Remarks warnings;
  const Target target = chosen_or_recorded(options.device, trace.survey, catalog, warnings);
  require_device_suffices(trace, target);
  const Devices devices{target, target.device, {{target}}, std::nullopt, warnings};
  Testbed testbed(trace, devices, options);
  Diagnosis diagnosis = blank_diagnosis(trace, devices, options);
  diagnosis.reference.clear();
  try {
    trace_nan(testbed, diagnosis);
  } catch (const OutOfTime&) {
    diagnosis.ran_out_of_time = true;
    diagnosis.complete = false;
  }
  set_findings_aside(testbed, diagnosis);
  diagnosis.warnings.add(testbed.comparer.types().warnings());
  return diagnosis;
}

}  // namespace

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
      .launches = trace.survey.launches.count,
      .warnings = devices.warnings};
  diagnosis.warnings.add(trace.survey.warnings);
  if (const auto& suspect = devices.suspect)
    diagnosis.variables =
        (suspect->driver.is_remote() ? suspect->driver.remote.origin : describe_origin("")).environment;
  return diagnosis;
}

Diagnosis diagnose(const OpenTrace& trace, const DiagnoseOptions& options) {
  if (options.traces_nan) return diagnose_nan(trace, options);
  Catalog catalog;
  const Devices devices = choose_devices(trace, options, catalog);
  Testbed testbed(trace, devices, options);
  Diagnosis diagnosis = blank_diagnosis(trace, devices, options);
  // They start once the suspect's first build is in its cache, so that they do not each compile it too.
  const auto replay_ahead = [&] {
    if (!can_replay_ahead(testbed, options)) return;
    testbed.natural_replay.start_ahead();
    testbed.serial_replay.start_ahead();
  };
  try {
    const ReferenceSpeed speed = search_launches(testbed, {.after_first_launch = replay_ahead}, diagnosis)
                                     ? ReferenceSpeed::too_slow
                                     : ReferenceSpeed::affordable;
    // These two stages are about the trace as a whole.
    if (options.selection.is_all()) {
      if (auto finding = vary_fresh_memory(testbed, diagnosis, speed).finding) diagnosis.add(std::move(*finding));
      replay_as_recorded(testbed, catalog, diagnosis);
      compare_printed_text(testbed, diagnosis, speed);
    }
  } catch (const OutOfTime&) {
    diagnosis.ran_out_of_time = true;
  }
  set_findings_aside(testbed, diagnosis);
  const bool has_compared = diagnosis.launches_compared > 0 || (diagnosis.launches == 0 && trace.survey.readbacks > 0);
  diagnosis.complete = !diagnosis.ran_out_of_time && has_compared;
  if (options.selection.is_all() && diagnosis.complete) diagnosis.warnings.add(testbed.suppressions.unused());
  diagnosis.warnings.add(testbed.comparer.types().warnings());
  diagnosis.warnings.add(testbed.comparer.types().idle_bounds(options.judge.compare.tolerance));
  diagnosis.warnings.add(testbed.comparer.shapes().warnings());
  diagnosis.rank_findings();
  return diagnosis;
}

}  // namespace clr
