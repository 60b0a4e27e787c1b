#include "replay/report/text_report.hpp"

#include <cmath>

#include "replay/compare/settings.hpp"
#include "replay/run/installation.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t longest_output = 20'000;

const char* differ(uint64_t count) { return count == 1 ? "differs" : "differ"; }

std::string not_finite_text(const NotFiniteCount& count) {
  std::vector<std::string> parts;
  if (count.nans > 0) parts.push_back(counted(count.nans, "NaN"));
  if (count.infinities > 0) parts.push_back(counted(count.infinities, "infinity", "infinities"));
  return (parts.empty() ? "no NaN or infinity" : joined(parts, " and ")) +
         (count.is_partial ? " in the last read-backs" : "");
}

/// Where the recording is all that an edited replay is held against, neither side is "expected".
bool is_before_and_after(const Report& report) { return report.edit && !report.edit->has_reference; }

std::string edit_text(const EditEffect& effect) {
  const Comparison& comparison = effect.comparison;
  const uint64_t before = comparison.expected_not_finite.nans;
  const uint64_t after = comparison.actual_not_finite.nans;
  std::string text =
      formatted("the edit changes {} of {}", comparison.different, counted(comparison.compared, "read-back"));
  return before + after == 0 ? text
                             : formatted("{}, from {} to {}", text, counted(before, "NaN"),
                                         after == 0 ? "none" : std::to_string(after));
}

std::string outcome_text(const Report& report) {
  const Comparison& comparison = report.comparison;
  const std::string compared = counted(comparison.compared, "read-back");
  if (report.stop)
    return formatted("{}{}: {}", report.stopped_at, report.expected_side_stopped ? ", on the expected side" : "",
                     report.stop->reason);
  if (comparison.different > 0 && is_before_and_after(report)) return edit_text(*report.edit);
  if (comparison.different > 0)
    return formatted("{} of {} {}{}{}", comparison.different, compared, differ(comparison.different),
                     report.is_unconfirmed ? " from the recording" : "",
                     report.varies.value_or(false) ? ", and the result varies from run to run" : "");
  const PrintedComparison& printed = report.printed;
  const std::string printing = counted(printed.compared, "launch", "launches");
  if (printed.different > 0) return formatted("the printed text differs in {} of {}", printed.different, printing);
  if (report.stop_follows_gap) return "the replay stops, but the trace has gaps that could explain it";
  if (!comparison.other_work.empty()) return "the two runs did different work";
  if (report.verdict == Verdict::close && comparison.close == 0)
    return formatted("the printed text differs only by rounding, in {} of {}", printed.close, printing);
  if (report.verdict == Verdict::identical && comparison.compared == 0)
    return formatted("the printed text of {} compared, with no difference", printing);
  if (report.verdict == Verdict::close)
    return formatted("{} of {} {} only by rounding{}", comparison.close, compared, differ(comparison.close),
                     comparison.outliers > 0 ? " and in " + counted(comparison.outliers, "outlier") : "");
  if (report.verdict == Verdict::identical) return formatted("{} compared, with no difference", compared);
  if (comparison.excused > 0) return "results differ, but the trace has gaps that could explain it";
  if (comparison.unverified == 0 && !printed.why_unverified.empty())
    return "it ran, but has no read-backs to compare, and its printed text proves nothing";
  return comparison.unverified > 0 ? "it ran, but none of its read-backs could be compared"
                                   : "it ran, but has no read-backs to compare";
}

std::string error_text(const ValueComparison& values) {
  if (std::isinf(values.largest_error)) return "infinite";
  if (!values.largest_ulp) return formatted("{:.0f}", values.largest_error);
  const std::string text = formatted("{:.3g}", values.largest_error);
  return *values.largest_ulp < 1'000'000 ? formatted("{} ({} ULP)", text, *values.largest_ulp) : text;
}

std::string mismatch_text(const Mismatch& mismatch, const SideNames& sides) {
  const ValueComparison& values = mismatch.values;
  std::string text =
      formatted("\nFirst difference: {}, {} as {}\n  {}\n{}", mismatch.description, byte_size(mismatch.size),
                values.element_type, writer_text(values.writer), values_text(values, sides));
  for (const std::string& note : probe_notes(values)) text += indented(note);
  return text;
}

std::string correspondence_text(const Correspondence& lined, const Comparison& comparison) {
  std::vector<std::vector<std::string>> states;
  for (const Aspect aspect : all_aspects)
    states.push_back({std::string(aspect_name(aspect)), std::string(lined.state_of(aspect, comparison))});
  std::string text = formatted("\n{}:\n{}", lined_up_text(lined), table(states));
  const auto place = [](const auto& at) { return at.description + (at.detail.empty() ? "" : ": " + at.detail); };
  for (const Discrepancy& discrepancy : lined.discrepancies) {
    text += formatted("\n{}\n{}", discrepancy_sentence(discrepancy, &discrepancy == lined.discrepancies.data()),
                      table({{"expected", place(discrepancy.expected)}, {"actual", place(discrepancy.actual)}}));
  }
  return text;
}

}  // namespace

std::string headline(const Report& report) {
  std::string text = outcome_text(report);
  const uint64_t nans = report.comparison.actual_not_finite.nans;
  const bool agrees = report.verdict == Verdict::identical || report.verdict == Verdict::close;
  if (report.edit && report.edit->has_reference && !report.stop && report.verdict != Verdict::unverified) {
    text = formatted("{}, and it {} the reference: {}", edit_text(*report.edit),
                     agrees ? "now agrees with" : "differs from", text);
  } else if (agrees && nans > 0) {
    text += formatted(", but the results hold {}", counted(nans, "NaN"));
  }
  if (!report.absent_suspect.empty()) text = formatted("the suspect, {}, was not run; {}", report.absent_suspect, text);
  if (report.stop || !report.correspondence || report.correspondence->discrepancies.empty()) return text;
  const Aspect aspect = report.correspondence->discrepancies[0].aspect;
  if (aspect == Aspect::results ||
      (aspect == Aspect::calls && report.verdict == Verdict::different && !report.comparison.first))
    return text;
  return formatted("{}{} the {} differ{}", text, report.verdict == Verdict::different ? ", and" : ", though",
                   aspect_name(aspect), aspect == Aspect::source ? "s" : "");
}

std::string writer_text(const LastWriter& writer) {
  if (writer.command == 0) return "no command should have written them: kernels had them only to read";
  if (!writer.kernel) return formatted("last written from the host, by command {}", writer.command);
  std::string text = formatted("last written by launch {} (command {}), kernel {}", writer.launch, writer.command,
                               writer.kernel->name);
  return writer.argument ? text + ", " + describe_argument(*writer.kernel, *writer.argument) : text;
}

std::string count_text(const ValueComparison& values) {
  const uint64_t count = values.different > 0 ? values.different : values.close;
  return formatted("{} of {} {}{}; the largest error is {}, at {}{}", count, counted(values.values, "value"),
                   differ(count), values.different + values.outliers > 0 ? "" : " by rounding", error_text(values),
                   values.largest.place, values.psnr ? formatted("; PSNR {:.1f} dB", *values.psnr) : "");
}

std::vector<std::string> probe_notes(const ValueComparison& values) {
  std::vector<std::string> notes;
  if (values.written_on_one_side)
    notes.emplace_back(
        "The first of them is written on one side only: a store was dropped, or made where none belongs.");
  if (values.depends_on_fill)
    notes.emplace_back(
        "The first of them changes with what fresh memory holds: a kernel reads memory that nothing initialised.");
  return notes;
}

std::string discrepancy_sentence(const Discrepancy& discrepancy, bool is_first) {
  return formatted("They {} in the {}: {}.{}", is_first ? "part" : "also differ", aspect_name(discrepancy.aspect),
                   discrepancy.summary,
                   discrepancy.leads_to_difference ? " The first result that differs depends on this." : "");
}

std::string lined_up_text(const Correspondence& lined) {
  return formatted("{} and {} line up{}", counted(lined.launches, "launch", "launches"),
                   counted(lined.readbacks, "read-back"), lined.reordered > 0 ? ", some in another order" : "");
}

SideNames side_names(const Report& report) {
  return is_before_and_after(report) ? SideNames{"before", "after"} : SideNames();
}

std::string values_text(const ValueComparison& values, const SideNames& sides) {
  std::vector<std::vector<std::string>> rows{{"at", "byte", sides.expected, sides.actual}};
  for (const Sample& sample : values.samples)
    rows.push_back({sample.place, std::to_string(sample.offset), sample.expected, sample.actual});
  return indented(count_text(values)) + table(rows, "    ");
}

std::vector<std::vector<std::string>> summary_rows(const Report& report) {
  const Comparison& comparison = report.comparison;
  const SideNames sides = side_names(report);
  std::string work = formatted("{}, {} compared", counted(report.launches, "launch", "launches"),
                               counted(comparison.compared, "read-back"));
  if (comparison.unverified > 0) work += formatted(", {} unverified", comparison.unverified);
  std::vector<std::vector<std::string>> rows{
      {sides.expected, report.expected_label}, {sides.actual, report.actual_label}, {"work", work}};
  const std::array variables{variables_text(report.variables[0]), variables_text(report.variables[1])};
  if (variables[0] != variables[1]) {
    rows.push_back({"variables", sides.expected + ": " + (variables[0].empty() ? "none" : variables[0])});
    rows.push_back({"", sides.actual + ": " + (variables[1].empty() ? "none" : variables[1])});
  } else if (!variables[0].empty()) {
    rows.push_back({"variables", variables[0] + " on both sides"});
  }
  if (report.edit) rows.push_back({"edit", report.edit->edit});
  std::vector<std::pair<std::string, NotFiniteCount>> counts{{sides.expected, comparison.expected_not_finite},
                                                             {sides.actual, comparison.actual_not_finite}};
  if (report.edit && report.edit->has_reference)
    counts = {{"before", report.edit->comparison.expected_not_finite},
              {"after", comparison.actual_not_finite},
              {"reference", comparison.expected_not_finite}};
  if (!report.stop && std::ranges::any_of(counts, [](const auto& each) { return each.second.any(); })) {
    for (const auto& each : counts)
      rows.push_back({&each == counts.data() ? "not finite" : "", each.first + ": " + not_finite_text(each.second)});
  }
  if (is_before_and_after(report) && comparison.first)
    rows.push_back(
        {"to confirm",
         "the recording is only what came before; --reference D says whether another device agrees with the edit"});
  // After a stop, that is the reason.
  for (const Unverified& each : report.stop ? std::vector<Unverified>() : comparison.why_unverified) {
    const std::string more = each.count > 1 ? formatted(" and {} more", each.count - 1) : "";
    rows.push_back({"unverified", formatted("{}: {}",
                                            each.first != 0 ? formatted("command {}{}", each.first, more)
                                                            : counted(each.count, "read-back"),
                                            each.reason)});
  }
  if (const PrintedComparison& printed = report.printed; printed.compared + printed.unverified > 0) {
    std::string text = formatted("the text of {} compared", counted(printed.compared, "launch", "launches"));
    if (printed.unverified > 0) text += formatted(", {} unverified: {}", printed.unverified, printed.why_unverified);
    rows.push_back({"printf", text});
  } else if (!printed.why_unverified.empty()) {
    rows.push_back({"printf", "not compared: " + printed.why_unverified});
  }
  if (const uint64_t bytes = comparison.unwritten_bytes; bytes > 0)
    rows.push_back({"unwritten", byte_size(bytes) + " that nothing ever wrote: read back, but no difference"});
  if (report.is_unconfirmed && comparison.first && !report.edit)
    rows.push_back({"to settle",
                    "no reference has confirmed the recorded values, so either side may be the wrong one; \"clreplay "
                    "diagnose\" or --reference D tells which"});
  if (comparison.least_close && !comparison.first) {
    const ValueComparison& values = comparison.least_close->values;
    rows.push_back({values.outliers > 0 ? "outliers" : "rounding",
                    formatted("at most {}: {} against {}, at {} in {}", error_text(values), values.largest.expected,
                              values.largest.actual, values.largest.place, comparison.least_close->description)});
  }
  return rows;
}

std::vector<std::vector<std::string>> printed_rows(const PrintedDifference& difference) {
  constexpr size_t most_lines = 6;
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, lines] :
       {std::pair{"only expected", &difference.expected}, {"only actual", &difference.actual}}) {
    for (size_t at = 0; at < std::min(lines->size(), most_lines); ++at)
      rows.push_back({at == 0 ? name : "", (*lines)[at].substr(0, 200)});
    if (lines->size() > most_lines) rows.push_back({"", formatted("(and {} more)", lines->size() - most_lines)});
  }
  return rows;
}

std::string report_text(const Report& report) {
  const Comparison& comparison = report.comparison;
  std::string text =
      formatted("{}: {}\n{}", verdict_name(report.verdict), headline(report), table(summary_rows(report)));
  if (report.stop && !trimmed(report.stop->log).empty())
    text += formatted("\n{}:\n{}", report.stop->kind == StopKind::failed ? "Build log" : "The driver's last words",
                      indented(trimmed(report.stop->log)));
  if (report.correspondence) text += correspondence_text(*report.correspondence, comparison);
  if (comparison.first) text += mismatch_text(*comparison.first, side_names(report));
  if (const auto& first = report.printed.first)
    text +=
        formatted("\nFirst difference in printed text: {}\n{}", report.printed_first_at, table(printed_rows(*first)));
  if (const auto& profile = report.profile)
    text += formatted("\nTime per kernel:\n{}\n{}", table(profile_legend(*profile)), table(profile_table(*profile)));
  if (const auto& logs = report.driver_logs) {
    if (!(*logs)[0].empty()) text += "\nThe reference's driver printed:\n" + indented((*logs)[0]);
    text += (*logs)[1].empty() ? "\nThe driver printed nothing.\n" : "\nThe driver printed:\n" + indented((*logs)[1]);
  }
  if (!report.kernel_output.empty()) {
    text += "\nKernels printed:\n" + indented(std::string_view(report.kernel_output).substr(0, longest_output));
    if (report.kernel_output.size() > longest_output) text += "  (and more; --json has it all)\n";
  }
  return text;
}

std::string work_text(const Survey& survey) {
  return formatted("{}, {}, {}", counted(survey.builds, "build"), survey.launches.text(),
                   counted(survey.readbacks, "read-back"));
}

std::vector<std::vector<std::string>> story_rows(const Facts& facts) {
  const FaultSummary summary = facts.fault_summary.value_or(FaultSummary());
  const bool has_values = !summary.place.empty();
  std::vector<std::vector<std::string>> rows{
      {"suspect", facts.fault_summary ? device_label(summary.suspect) : ""},
      {"symptom", summary.symptom},
      {"first",
       has_values ? formatted("{}: expected {}, actual {}", summary.place, summary.expected, summary.actual) : ""},
      {"diagnosis",
       summary.cause + (summary.cause.empty() || summary.diagnosis.empty() ? "" : ": ") + summary.diagnosis},
      {"workaround", summary.workaround},
      {"compare with", std::string(trimmed(settings_text(summary.comparing)))},
      {"ending", facts.origin.ending.empty() ? "" : "the application " + facts.origin.ending},
      {"note", facts.origin.note}};
  std::erase_if(rows, [](const std::vector<std::string>& row) { return row[1].empty(); });
  return rows;
}

std::string info_text(const OpenTrace& trace) {
  const Survey& survey = trace.survey;
  const Origin& origin = survey.facts.origin;
  const std::string_view ending =
      look_up(trace.file.ending(), {{Ending::complete, "complete"},
                                    {Ending::interrupted, "incomplete: the application did not end in order"},
                                    {Ending::truncated, "incomplete: the file is cut short"}});
  const char* source = origin.replayed ? "a replay" : "the application's own run";
  std::vector<std::vector<std::string>> rows = story_rows(survey.facts);
  rows.push_back({"file", formatted("{}, format {}, {}", byte_size(trace.file.size()), trace.file.version(), ending)});
  rows.push_back({"application", origin.application});
  rows.push_back(
      {"results from", survey.has_confirmed_values() ? "a replay on a reference, the device below" : source});
  rows.push_back({"system", origin.system});
  for (const Device& device : survey.facts.devices)
    rows.push_back({"device", device_label(device) + ", " + device.version});
  for (const Variable& variable : origin.environment)
    rows.push_back({"environment", variable.name + "=" + variable.value});
  rows.push_back({"work", formatted("{}: {}, {}", counted(survey.commands, "command"), work_text(survey),
                                    counted(survey.failed_calls, "failed call"))});
  if (survey.is_window)
    rows.push_back(
        {"window", formatted("it starts from a snapshot, before launch {} of the run", survey.launches.first)});
  if (const auto& stop = survey.facts.stop)
    rows.push_back({"stopped", formatted("at {}: {}", describe_command(trace.file, stop->command), stop->reason)});
  for (const std::string& warning : survey.warnings) rows.push_back({"warning", warning});
  return trace.file.path() + "\n" + table(rows);
}

std::string device_kind(const Target& target) {
  const uint64_t type = limit_of(target.device, CL_DEVICE_TYPE);
  if (target.is_simulator()) return "simulator";
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "other";
}

std::string devices_text(const Installation& installation) {
  std::vector<std::vector<std::string>> rows;
  for (const Target& target : installation.targets) {
    const int version = api_version(target.device);
    rows.push_back({std::to_string(rows.size()), device_kind(target),
                    formatted("OpenCL {}.{}", version / 100, version / 10 % 10), target_label(target)});
  }
  std::string text = table(rows, "");
  if (!installation.explanation.empty()) {
    text += rows.empty() ? "There are no OpenCL devices here.\n" : "\nThere is no real OpenCL device here.\n";
    text += indented(joined(installation.explanation, "\n"));
  }
  if (!installation.problems.empty())
    text += "\nDrivers without a device:\n" + indented(joined(installation.problems, "\n"));
  for (const OptionalPart& part : installation.parts) {
    if (part.present) continue;
    text += formatted("\nMissing, and optional: {} ({})\n  Without it, {}.\n", part.name, os::source_of(part.software),
                      part.cost);
  }
  return text;
}

}  // namespace clr
