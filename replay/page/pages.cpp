#include "replay/page/pages.hpp"

#include <filesystem>

#include "replay/compare/value_map.hpp"
#include "replay/page/sections.hpp"
#include "replay/report/diagnosis_text.hpp"
#include "replay/report/evidence_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/sanitization_text.hpp"
#include "replay/report/step_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"

namespace clr {
namespace {

// With the pictures, which grow by a third as text, these come to about 4.5 MB.
constexpr size_t pictures_budget = report_map_budget * 4 / 3 + 20'000;
constexpr size_t commands_budget = 900'000;
constexpr size_t source_budget = 250'000;
constexpr size_t findings_budget = pictures_budget + 2 * source_budget + 200'000;
constexpr size_t longest_log = 20'000;

std::string file_name_of(const OpenTrace& trace) {
  return std::filesystem::path(trace.file.path()).filename().string();
}

std::vector<std::string> trace_row(const OpenTrace& trace) {
  const std::string& application = trace.survey.facts.origin.application;
  return {"trace", file_name_of(trace) + (application.empty() ? "" : ", of " + application)};
}

Markup header_markup(const Markup& verdict, const Markup& facts, const Remarks& remarks) {
  const Markup warnings = markup("<aside><b>Warnings</b>{}</aside>\n", list_markup(remarks.all()));
  return markup("<header>\n{}{}{}</header>\n", verdict, facts, remarks.all().empty() ? Markup() : warnings);
}

Markup log_markup(std::string_view text) {
  return trimmed(text).empty() ? Markup()
                               : markup("<pre class=\"code\">{}</pre>\n", escaped(trimmed(text), longest_log));
}

/// The source that a command builds or launches, with the options that this very trace gives it.
Markup source_at(const TraceView& view, CommandNumber number) {
  const FoundCommand found = find_command(*view.file, number);
  if (found.kernel) return source_markup(found.kernel->program, found.kernel->name, {}, *view.chunks, source_budget);
  return found.built ? source_markup(found.built, "", {}, *view.chunks, source_budget) : Markup();
}

Markup discrepancies_markup(const Correspondence& lined, const Comparison& comparison) {
  Markup states;
  for (const Aspect aspect : all_aspects) {
    const std::string_view state = lined.state_of(aspect, comparison);
    const Tone tone =
        std::ranges::count(lined.discrepancies, aspect, &Discrepancy::aspect) > 0 ? Tone::bad : Tone::plain;
    states += markup("{} ", word_markup(tone, formatted("{}: {}", aspect_name(aspect), state)));
  }
  Markup result = markup("<p>{}.</p><p>{}</p>\n", lined_up_text(lined), states);
  for (const Discrepancy& discrepancy : lined.discrepancies) {
    const auto place = [](const char* side, const Discrepancy::Place& at) {
      return markup("<dt>{}</dt><dd>{} {}</dd>", side, at.description,
                    at.detail.empty() ? Markup() : markup("<code>{}</code>", at.detail));
    };
    result += markup("<h3>{}</h3><dl>{}{}</dl>\n",
                     discrepancy_sentence(discrepancy, &discrepancy == lined.discrepancies.data()),
                     place("expected", discrepancy.expected), place("actual", discrepancy.actual));
  }
  return result;
}

Markup values_markup(const std::string& where, const ValueComparison& values, const Markup& pictures) {
  Markup result = markup("<p>{}</p>\n", where);
  if (values.different + values.close > 0)
    result += markup("<p><b>{}.</b> {}</p>\n", count_text(values), joined(probe_notes(values), " "));
  return result + pictures + errors_markup(values);
}

/// A comparison names the writer only of values that differ.
const LastWriter& last_writer(const Mismatch& mismatch) {
  return mismatch.values.map ? mismatch.values.map->writer : mismatch.values.writer;
}

Markup command_lists(const Report& report, const Side& expected, const Side& actual, const Mismatch* shown) {
  std::map<CommandNumber, std::string> expected_notes;
  std::map<CommandNumber, std::string> notes;
  const bool separate = report.correspondence.has_value();
  if (report.comparison.first || report.comparison.least_close) {
    notes[shown->command] = report.comparison.first ? "first difference" : "largest rounding";
    if (const CommandNumber writer = last_writer(*shown).command; writer != 0)
      notes.emplace(writer, "last wrote those values");
  }
  auto& stopped_side = separate && report.expected_side_stopped ? expected_notes : notes;
  if (report.stop) stopped_side[report.stop->command] = verdict_name(report.verdict);
  if (!separate) return section_markup("Commands", commands_markup(*actual.source, notes, commands_budget));
  for (const Discrepancy& discrepancy : report.correspondence->discrepancies) {
    const std::string note = formatted("differs in the {}", aspect_name(discrepancy.aspect));
    expected_notes.emplace(discrepancy.expected.command, note);
    notes.emplace(discrepancy.actual.command, note);
  }
  expected_notes.erase(0);
  notes.erase(0);
  Markup lists = section_markup(formatted("Commands of {} (expected)", file_name_of(*expected.source)),
                                commands_markup(*expected.source, expected_notes, commands_budget / 2));
  return lists + section_markup(formatted("Commands of {} (actual)", file_name_of(*actual.source)),
                                commands_markup(*actual.source, notes, commands_budget / 2));
}

struct FindingBudgets {
  size_t pictures = pictures_budget;
  size_t source = source_budget / 2;
};

Markup finding_markup(const Finding& finding, const Diagnosis& diagnosis, const ChunkSource& chunks, bool has_heading,
                      FindingBudgets& budgets) {
  const Tone tone = is_harmless(finding.cause) ? Tone::good : Tone::bad;
  Markup result = has_heading ? verdict_markup(tone, cause_name(finding.cause), verdict_of(finding), "h2") : Markup();
  if (finding.launch != 0 && finding.kernel)
    result += markup("<p>In launch {} (command {}), of kernel <code>{}</code>.</p>\n", finding.launch, finding.command,
                     finding.kernel->name);
  result += markup("<div class=\"columns\"><div><h3>Evidence</h3>{}</div>", list_markup(evidence_of(finding)));
  result += markup("<div><h3>What to do</h3><p>{}</p></div></div>\n", advice_for(finding, diagnosis));
  for (const SourceLine& line : lines_of(finding)) {
    std::vector<std::string> calls;
    for (const Frame& frame : line.calls)
      calls.push_back(formatted("in {}, called from {}", frame.callee, place_text(frame.place)));
    if (!calls.empty()) result += markup("<p>Line {} is {}.</p>\n", line.line, joined(calls, "; "));
  }
  if (finding.kernel)
    result += source_markup(finding.kernel->program, finding.kernel->name, lines_of(finding), chunks, budgets.source);
  if (finding.stepping)
    result += turning_markup(*finding.stepping) + steps_markup(*finding.stepping, chunks, budgets.source);
  budgets.source /= 2;
  if (finding.difference) {
    Markup pictures = pictures_markup(finding.difference->values);
    if (pictures.html.size() > budgets.pictures)
      pictures = markup("<p class=\"note\">The pictures are left out, to keep the page small.</p>\n");
    budgets.pictures -= std::min(budgets.pictures, pictures.html.size());
    const std::string where = "In " + finding.difference->place() +
                              ". Unless the evidence says otherwise, expected is the reference and actual the suspect.";
    result += markup("<h3>The values</h3>{}", values_markup(where, finding.difference->values, pictures));
  }
  return markup("<section>\n{}</section>\n", result);
}

/// What a page of findings says at its top, beside them.
struct Summary {
  std::string without_fault;
  std::vector<std::vector<std::string>> facts;
  Remarks warnings;
};

std::string findings_page(const Diagnosis& diagnosis, const OpenTrace& trace, Summary summary, const Markup& ending) {
  const std::vector<Finding>& findings = diagnosis.findings;
  const bool has_fault = diagnosis.has_fault();
  std::string_view word = diagnosis.complete ? "no fault" : "unfinished";
  if (has_fault) word = cause_name(findings[0].cause);
  const Tone tone = has_fault ? Tone::bad : diagnosis.complete ? Tone::good : Tone::doubtful;
  std::vector<std::vector<std::string>>& facts = summary.facts;
  facts.insert(facts.begin(), trace_row(trace));
  std::vector<std::string> causes;
  std::map<CommandNumber, std::string> notes;
  for (const Finding& finding : findings) {
    causes.emplace_back(cause_name(finding.cause));
    if (finding.command != 0 && notes.size() < 20) notes.emplace(finding.command, cause_name(finding.cause));
  }
  if (causes.size() > 1)
    facts.push_back({"findings", formatted("{}, each below: {}", causes.size(), joined(causes, ", "))});
  const Markup verdict = verdict_markup(tone, word, has_fault ? verdict_of(findings[0]) : summary.without_fault);
  Markup body = header_markup(verdict, facts_markup(facts), summary.warnings);
  FindingBudgets budgets;
  body += as_many_as_fit(findings.size(), findings_budget, [&](size_t index) {
    return finding_markup(findings[index], diagnosis, trace.file, index > 0 || !has_fault, budgets);
  });
  body += section_markup("Commands", commands_markup(trace, notes, commands_budget));
  return whole_page(formatted("{}: {}", word, file_name_of(trace)), body + ending);
}

}  // namespace

std::string report_page(const Report& report, const Side& expected, const Side& actual) {
  const Comparison& comparison = report.comparison;
  Tone tone = report.verdict == Verdict::unverified ? Tone::doubtful : Tone::good;
  if (exit_status(report.verdict) != 0) tone = Tone::bad;
  std::vector<std::vector<std::string>> facts = summary_rows(report);
  if (!report.correspondence) facts.insert(facts.begin(), trace_row(*actual.source));
  const Markup verdict = verdict_markup(tone, verdict_name(report.verdict), headline(report));
  Markup body = header_markup(verdict, facts_markup(facts), report.warnings);
  if (report.stop)
    body += section_markup(report.stop->kind == StopKind::failed ? "Build log" : "The driver's last words",
                           log_markup(report.stop->log));
  if (report.correspondence)
    body += section_markup("How the two line up", discrepancies_markup(*report.correspondence, comparison));
  const std::optional<Mismatch>& next_best = comparison.least_close ? comparison.least_close : comparison.example;
  const std::optional<Mismatch>& shown = comparison.first ? comparison.first : next_best;
  if (report.stop) {
    body += section_markup("Source",
                           source_at((report.expected_side_stopped ? expected : actual).view, report.stop->command));
  } else if (const KernelRef& kernel = comparison.first ? comparison.first->values.writer.kernel : nullptr) {
    const ChunkSources chunks({actual.view.chunks, expected.view.chunks});
    const Markup source = markup(
        "<p>This kernel was the last that could write the values that differ. An earlier launch may have "
        "given it wrong inputs: <code>clreplay diagnose</code> finds the one that went wrong.</p>\n");
    body += section_markup("Source", source + source_markup(kernel->program, kernel->name, {}, chunks, source_budget));
  }
  if (shown) {
    const char* heading = comparison.least_close ? "Largest rounding" : "One of the results";
    if (comparison.first) heading = "First difference";
    const std::string where =
        formatted("In {}, {}; {}.", shown->description, byte_size(shown->size), writer_text(last_writer(*shown)));
    body += section_markup(heading, values_markup(where, shown->values, pictures_markup(shown->values)));
  }
  body += section_markup("Buffers over the launches", histories_markup(report.histories));
  if (const std::optional<Profile>& profile = report.profile)
    body += section_markup("Time per kernel",
                           facts_markup(profile_legend(*profile)) + table_markup(profile_table(*profile), "figures"));
  if (const auto& first = report.printed.first)
    body += section_markup("First difference in printed text",
                           markup("<p>In {}.</p>\n{}", report.printed_first_at, facts_markup(printed_rows(*first))));
  if (const auto& logs = report.driver_logs)
    body += section_markup("What the reference's driver printed", log_markup((*logs)[0])) +
            section_markup("What the driver printed", log_markup((*logs)[1]));
  body += section_markup("What kernels printed", log_markup(report.kernel_output));
  body += command_lists(report, expected, actual, shown ? &*shown : nullptr);
  body += section_markup("Devices", devices_markup({"expected", report.expected_device, expected.facts->origin},
                                                   {"actual", report.actual_device, actual.facts->origin}));
  return whole_page(formatted("{}: {}", verdict_name(report.verdict), file_name_of(*actual.source)), body);
}

std::string diagnosis_page(const Diagnosis& diagnosis, const OpenTrace& trace) {
  const Origin here = describe_origin("");
  const Markup devices = devices_markup(
      {"reference", diagnosis.reference_device, here},
      {"suspect", diagnosis.suspect_device, diagnosis.suspect_is_here ? here : trace.survey.facts.origin});
  return findings_page(diagnosis, trace,
                       {no_fault_text(diagnosis), diagnosis_rows(diagnosis), diagnosis_warnings(diagnosis)},
                       section_markup("Devices", diagnosis.options.traces_nan ? Markup() : devices));
}

std::string stepping_page(const Stepping& stepping, const OpenTrace& trace) {
  constexpr size_t steps_budget = 2'500'000;
  std::vector<std::vector<std::string>> facts = stepping_rows(stepping);
  facts.insert(facts.begin(), trace_row(trace));
  const Tone tone = stepping.exit_status() != 0 ? Tone::bad : stepping.reference.empty() ? Tone::plain : Tone::good;
  Markup body = header_markup(verdict_markup(tone, stepping_word(stepping), stepping_headline(stepping)),
                              facts_markup(facts), stepping.warnings);
  if (stepping.first) {
    std::vector<std::string> notes;
    for (const SourceLine& line : turning_lines(stepping))
      notes.push_back(formatted("{}: {}", place_text({line.file, line.line}), line.label));
    std::ranges::copy(turning_notes(stepping), std::back_inserter(notes));
    body += section_markup("Where the devices part", list_markup(notes) + turning_markup(stepping));
  }
  body += section_markup("Steps", steps_markup(stepping, trace.file, steps_budget));
  return whole_page(formatted("{}: {}", stepping_word(stepping), file_name_of(trace)), body);
}

std::string sanitization_page(const Sanitization& result, const OpenTrace& trace) {
  return findings_page(result.diagnosis, trace,
                       {no_finding_text(result), sanitization_rows(result), sanitization_warnings(result)}, {});
}

}  // namespace clr
