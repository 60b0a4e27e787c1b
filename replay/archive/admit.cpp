#include "replay/archive/admit.hpp"

#include <cmath>

#include "replay/archive/check.hpp"
#include "replay/report/text_report.hpp"
#include "replay/rewrite/copy.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

FaultSummary summary_from_report(const Report& report, const Device& suspect, const std::string& reference) {
  FaultSummary fault_summary{.suspect = suspect, .symptom = headline(report) + ".", .right_on = {reference}};
  fault_summary.suspect.formats.clear();
  if (report.stop) {
    fault_summary.symptom = formatted("It stops at {}.", headline(report));
    fault_summary.log = trimmed(report.stop->log);
  } else if (const std::optional<Mismatch>& first = report.comparison.first) {
    const Sample& sample = first->values.samples.at(0);
    fault_summary.place = first->description + ", " + sample.place;
    fault_summary.type = sample.type;
    fault_summary.expected = sample.expected;
    fault_summary.actual = sample.actual;
  }
  return fault_summary;
}

/// As narrow as what was seen: this version of this driver, and for a GPU this model.
KnownFailure failure_seen_on(const Device& device, std::string_view verdict) {
  return {.driver = driver_name(device),
          .version = device.driver_version,
          .device = device_kind({.device = device}) == "gpu" ? device.name : "",
          .verdict = std::string(verdict)};
}

class Admitter {
 public:
  Admitter(const OpenTrace& trace, const AdmitOptions& options) : trace_(trace), options_(options) {
    if (!options.device.empty()) {
      target_ = catalog_.choose(options.device);
    } else if (const Device* own = trace.survey.suspected_device();
               own != nullptr && (summary_ || !trace.survey.facts.origin.confirmed)) {
      suspect_ = *own;
      target_ = catalog_.find_recorded(*own);
      if (target_ && !same_driver_and_device(target_->device, *own)) target_.reset();
    }
    if (target_) suspect_ = target_->device;
  }

  Admission admit(File output) {
    admission_.warnings.add(trace_.survey.warnings);
    if (!options_.reference.empty()) {
      take_values();
    } else if (!trace_.survey.has_confirmed_values()) {
      throw Error("archive needs --reference D, the device whose values are right");
    }
    const OpenTrace& confirmed = saved_ ? *saved_ : trace_;
    if (confirmed.survey.device) admission_.values_from = device_label(*confirmed.survey.device);
    if (suspect_) try_suspect(confirmed);
    Facts facts = confirmed.survey.facts;
    facts.fault_summary = summary_;
    facts.origin.confirmed = true;
    if (facts.fault_summary) facts.fault_summary->keeps_values = false;
    facts.stop.reset();
    Writer writer(std::move(output));
    copy_trace(confirmed, std::move(facts), writer);
    return std::move(admission_);
  }

 private:
  Report replay_on(const OpenTrace& confirmed, const Target& target) {
    const Run run(confirmed, {target}, {.timeout = options_.judge.timeout, .gathers_output = true});
    return judge_sides(recorded_side(confirmed, "the reference"), replayed_side(confirmed, run, {target}),
                       options_.judge, catalog_);
  }

  void take_values() {
    const Configuration reference{catalog_.choose(options_.reference)};
    const std::string label = reference.public_label();
    if (suspect_ && same_driver_and_device(reference.target.device, *suspect_))
      throw Error(label + " is the device under suspicion; name another as --reference, or the faulty one as --device");
    const Run run(
        trace_, reference,
        {.timeout = options_.judge.timeout, .save = scratch_.file("reference.cltrace"), .gathers_output = true});
    if (const auto& stop = run.facts().stop)
      throw Error(formatted("the reference, {}, stops at command {}: {}", label, stop->command, stop->reason));
    admission_.warnings.add(run.remarks());
    saved_.emplace(run.result().path());
    const Report again = replay_on(*saved_, reference.target);
    if (exit_status(again.verdict) != 0)
      throw Error(
          formatted("a second run on the reference, {}, does not agree with the first: {}; "
                    "\"clreplay diagnose\" looks for the reason",
                    label, headline(again)));
    if (again.verdict == Verdict::unverified)
      admission_.warnings.add("the trace has no values to compare, so it guards only against a refusal, crash or hang");
    const std::optional<Device>& recorded = trace_.survey.device;
    if (options_.device.empty() && suspect_ && recorded && same_driver_and_device(*recorded, *suspect_)) {
      recording_ = judge_sides(replayed_side(trace_, run, reference), recorded_side(trace_, "the recording"),
                               options_.judge, catalog_);
    }
  }

  void keep_size(const OpenTrace& confirmed, const Comparison& seen) {
    const Comparison again = target_ ? replay_on(confirmed, *target_).comparison : seen;
    if (again.values_different != seen.values_different || again.largest_error != seen.largest_error)
      return admission_.warnings.add(
          "the fault's size varies from run to run, so any wrong values count as the known failure; the sidecar's keys "
          "values and largest_error can set limits");
    admission_.known_failure->values = static_cast<double>(seen.values_different);
    if (std::isfinite(seen.largest_error)) admission_.known_failure->largest_error = seen.largest_error;
  }

  /// The suspect runs the new trace, so a known failure is one that a check will see. If absent, its record speaks.
  void try_suspect(const OpenTrace& confirmed) {
    admission_.suspect = device_label(*suspect_);
    const std::optional<Report> seen = target_ ? replay_on(confirmed, *target_) : recording_;
    if (!seen) {
      if (summary_ && !summary_->keeps_values)
        admission_.known_failure = failure_seen_on(*suspect_, summary_->place.empty() ? "" : "different");
    } else if (exit_status(seen->verdict) != 0) {
      admission_.known_failure = failure_seen_on(*suspect_, verdict_name(seen->verdict));
      if (seen->verdict == Verdict::different && seen->comparison.first) keep_size(confirmed, seen->comparison);
      if (!summary_ || !same_driver_and_device(summary_->suspect, *suspect_))
        summary_ = summary_from_report(*seen, *suspect_, admission_.values_from);
    } else if (recording_ && exit_status(recording_->verdict) != 0) {
      admission_.warnings.add(
          "the recording differs from the reference, but the archived trace passes on the same device: the fault comes "
          "and goes, or needs something that was left out for the reference");
    }
  }

  const OpenTrace& trace_;
  const AdmitOptions& options_;
  Catalog catalog_;
  ScratchFolder scratch_;
  std::optional<Device> suspect_;
  std::optional<Target> target_;  ///< The suspect, if it is here.
  std::optional<OpenTrace> saved_;
  std::optional<Report> recording_;
  std::optional<FaultSummary> summary_ = trace_.survey.facts.fault_summary;
  Admission admission_;
};

}  // namespace

Admission admit_trace(const OpenTrace& trace, const AdmitOptions& options, File output) {
  return Admitter(trace, options).admit(std::move(output));
}

}  // namespace clr
