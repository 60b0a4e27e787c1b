#include "replay/export/report.hpp"

#include "replay/source/tokens.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/status.hpp"

namespace clr::repro {
namespace {

constexpr size_t most_listed = 12;
constexpr size_t longest_quoted_source = 6000;
constexpr size_t longest_quoted_log = 4000;

/// Text from the trace, within a line of Markdown.
std::string as_prose(std::string_view text) {
  const std::string line = one_line(trimmed(text));
  const auto in_word = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string result;
  for (size_t at = 0; at < line.size(); ++at) {
    const bool is_special = contains("\\`*[]<>&#|~$@", line.substr(at, 1)) ||
                            (line[at] == '_' && !(in_word(at - 1) && in_word(at + 1))) || line.substr(at, 3) == "://" ||
                            (at == 0 && contains("+-=", line.substr(0, 1)));
    result.append(is_special ? "\\" : "") += line[at];
  }
  return result;
}

/// More backticks than the text has in a row.
std::string fence_for(std::string_view text, size_t shortest) {
  size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    shortest = std::max(shortest, run + 1);
  }
  return std::string(shortest, '`');
}

std::string as_code(std::string_view text) {
  const std::string line = one_line(trimmed(text));
  if (line.empty()) return "none";
  return formatted("{0}{1}{2}{1}{0}", fence_for(line, 1), contains(line, "`") ? " " : "", line);
}

std::string as_block(std::string_view text, std::string_view language = "text") {
  const std::string safe = printable(text);
  return formatted("{0}{1}\n{2}{3}{0}\n", fence_for(safe, 3), language, safe, safe.ends_with('\n') ? "" : "\n");
}

std::string bullet(std::string_view label, std::string_view markdown) {
  return formatted("- **{}:** {}\n", label, markdown.empty() ? "not known" : markdown);
}

std::string code_list(const Words& items) {
  Words shown;
  for (size_t index = 0; index < std::min(items.size(), most_listed); ++index) shown.push_back(as_code(items[index]));
  if (items.size() > shown.size()) shown.push_back(formatted("and {} more", items.size() - shown.size()));
  return joined(shown, ", ");
}

std::string log_block(std::string_view log) {
  if (trimmed(log).empty()) return "";
  const size_t left_out = log.size() - std::min(log.size(), longest_quoted_log);
  return formatted("\nThe driver said{}:\n\n{}", left_out > 0 ? ", at the end" : "", as_block(log.substr(left_out)));
}

/// The device under suspicion, as far as the trace knows.
std::optional<Device> suspect_of(const OpenTrace& trace) {
  return trace.survey.facts.fault_summary ? trace.survey.facts.fault_summary->suspect : trace.survey.device;
}

std::string environment_section(const OpenTrace& trace, const Inventory& inventory) {
  const Origin& origin = trace.survey.facts.origin;
  const Device device = suspect_of(trace).value_or(Device());
  const auto both = [](const std::string& first, const std::string& second) {
    return first.empty() || second.empty() ? as_prose(first + second) : as_prose(formatted("{} ({})", first, second));
  };
  std::string text = "\n## Environment\n\n" + bullet("Device", both(device.name, device.vendor)) +
                     bullet("Driver version", as_prose(device.driver_version)) +
                     bullet("Platform", both(device.platform, device.platform_version)) +
                     bullet("OS", as_prose(origin.system));
  Words settings;
  for (const Variable& variable : origin.environment) settings.push_back(variable.name + "=" + variable.value);
  if (!settings.empty()) text += bullet("Environment variables", code_list(settings));
  for (size_t index = 0; index < std::min(inventory.builds.size(), most_listed); ++index) {
    const auto& [file, options] = inventory.builds[index];
    text += bullet(file.empty() ? "Link options" : "Build options of " + as_code(file), as_code(options));
  }
  if (inventory.builds.size() > most_listed)
    text += formatted("- {} are in the program.\n", counted(inventory.builds.size() - most_listed, "more build"));
  return text;
}

/// Of a Sample or a FaultSummary.
std::string value_lines(const auto& wrong, const char* label = "First wrong value") {
  const std::string type = wrong.type.empty() ? "" : ", of type " + as_code(wrong.type);
  return bullet(label, as_code(wrong.place) + type) + bullet("Expected", as_code(wrong.expected)) +
         bullet("Actual", as_code(wrong.actual));
}

/// What is wrong, in a sentence, and the lines that show it. The sentence is empty if nothing is known to be.
struct Fault {
  std::string sentence;
  std::string details;
  bool is_failure = true;  ///< If not, OpenCL permits the difference, or nobody has looked.
};

bool is_permitted(const std::optional<FaultSummary>& summary) {
  return summary && is_one_of(summary->cause, {"rounding", "order", "fast-math"});
}

Fault stopped(const std::string& sentence, std::string_view log) {
  const std::string expected = bullet("Expected", "the program runs to its end");
  return {sentence, expected + bullet("Actual", as_prose(sentence)) + log_block(log)};
}

Fault fault_of(const Expectations& expectations) {
  const Facts& facts = expectations.trace().survey.facts;
  const std::optional<FaultSummary>& summary = facts.fault_summary;
  if (summary && !summary->keeps_values && !summary->symptom.empty()) {
    if (summary->expected.empty()) return stopped(summary->symptom, summary->log);
    return {summary->symptom,
            (is_permitted(summary) ? value_lines(*summary, "First value that differs") : value_lines(*summary)) +
                log_block(summary->log),
            !is_permitted(summary)};
  }
  const std::optional<Comparison> comparison = expectations.recording_against_reference();
  if (comparison && comparison->first) {
    const ValueComparison& values = comparison->first->values;
    return {formatted("{} of {} values differ from the reference's in {}", values.different, values.values,
                      comparison->first->description),
            value_lines(values.samples.at(0), "First value that differs"),
            summary && is_one_of(summary->cause, {"compiler", "runtime"})};
  }
  const TraceFile& file = expectations.trace().file;
  if (const auto& build = expectations.refused_build())
    return stopped(formatted("{} fails with {}, though the reference accepts it", describe_command(file, build->number),
                             status_name(build->outcome->status)),
                   build->outcome->log);
  if (const auto& stop = facts.stop)
    return stopped(formatted("the run stopped at {}: {}", describe_command(file, stop->command), stop->reason),
                   stop->log);
  std::string details = "No wrong value is known: the recording was not compared with a reference.\n";
  if (comparison && comparison->compared > 0) details = "The recorded values agree with the reference's.\n";
  if (summary && !comparison) details = "The program holds the recorded values, which no reference has confirmed.\n";
  if (file.ending() == Ending::interrupted && facts.origin.ending.empty())
    details += "The application did not end in order, and the trace does not say why.\n";
  return {"", details};
}

std::string findings_section(const Facts& facts) {
  const std::optional<FaultSummary>& summary = facts.fault_summary;
  std::string text = "\n## What is known\n\n";
  if (!facts.origin.note.empty()) text += bullet("The sender's note", as_prose(facts.origin.note));
  if (!facts.origin.ending.empty()) text += bullet("The application", as_prose(facts.origin.ending));
  if (!summary)
    return text + (text.ends_with("\n\n") ? "" : "\n") +
           "The trace holds no diagnosis, so the reproduction rate, the devices that are right and any "
           "workaround are not known.\n";
  if (!summary->cause.empty()) text += bullet("Diagnosed cause", as_prose(summary->cause));
  if (!summary->diagnosis.empty()) text += bullet("Diagnosis", as_prose(summary->diagnosis));
  if (summary->keeps_values && !summary->symptom.empty()) text += bullet("Symptom", as_prose(summary->symptom));
  const std::string rate = formatted("{} of {}", summary->failures, counted(summary->attempts, "run"));
  text += bullet("Reproduction rate", summary->attempts == 0 ? "" : rate);
  const auto add_list = [&](std::string_view label, const Words& items) {
    if (!items.empty()) text += formatted("- **{}:**\n", label);
    for (const std::string& item : items) text += formatted("  - {}\n", as_prose(item));
  };
  add_list(is_permitted(summary) ? "As expected on" : "Right on", summary->right_on);
  add_list(is_permitted(summary) ? "Also differs on" : "Also wrong on", summary->wrong_on);
  add_list("Ruled out", summary->ruled_out);
  return text + bullet("Workaround", summary->workaround.empty() ? "none known" : as_prose(summary->workaround));
}

/// A reduced kernel is short enough to be read in the tracker.
std::string source_section(const Inventory& inventory, const std::string& folder) {
  std::set<std::string> files;
  std::string text;
  for (const Inventory::Unit& unit : inventory.builds) {
    if (!unit.file.ends_with(".cl") || !files.insert(unit.file).second) continue;
    text += formatted("\n{}:\n\n{}", as_code(unit.file),
                      as_block(read_whole_file(folder + "/" + unit.file).value_or(""), "c"));
    if (text.size() > longest_quoted_source) return "";
  }
  return text.empty() ? "" : "\n## Source\n" + text;
}

}  // namespace

Listing listing_of(const Expectations& expectations, const Script& script) {
  const std::optional<Device> suspect = suspect_of(expectations.trace());
  const Device device = suspect.value_or(Device());
  Listing listing = script.listing();
  listing.heading = {
      harmless("An OpenCL test case" + (suspect ? " for " + device_label(device) : "") + ". See REPORT.md."),
      harmless(expectations.origin()),
      "",
      formatted("    {} [DEVICE] [BUILD-OPTION...]", script.spell(phrase::command)),
      "",
      "DEVICE, or the variable REPRO_DEVICE, is a number or part of a name from the list that is printed.",
      "Build options, such as -cl-opt-disable, are added to those of every program.",
      "The exit status is 0 if all is right, 1 if a value is wrong or a call fails, and 2 if the test cannot run."};
  listing.constants = {{"reported_platform", device.platform},
                       {"reported_device", device.name},
                       {"reported_driver", device.driver_version},
                       {"expected_origin", expectations.origin()}};
  return listing;
}

std::string report_of(const Expectations& expectations, const Inventory& inventory, const Script& script,
                      const Words& warnings) {
  const Fault fault = fault_of(expectations);
  const std::optional<Device> suspect = suspect_of(expectations.trace());
  const std::string where = suspect ? " on " + as_prose(device_label(*suspect)) : "";
  const Words& kernels = inventory.kernels;
  std::string text = formatted("# OpenCL test case{}\n\n", where);
  if (!fault.sentence.empty()) {
    text = formatted("# {} {}{}\n\n", kernels.size() == 1 ? "Kernel " + as_code(kernels[0]) : "An OpenCL program",
                     fault.is_failure ? "fails" : "gives other results", where);
    std::string sentence = as_prose(fault.sentence);
    sentence[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence[0])));
    text += sentence + (sentence.ends_with('.') ? "\n\n" : ".\n\n");
  }
  const std::string launches =
      counted(inventory.launches, "launch", "launches") + (kernels.empty() ? "" : " of " + code_list(kernels));
  text += formatted("The attached program makes {} and checks {}. It needs nothing but {}.\n", launches,
                    counted(inventory.compared, "read-back"), script.spell(phrase::needs));
  text += environment_section(expectations.trace(), inventory);
  text +=
      "\n## Steps to reproduce\n\nIn the attached folder:\n\n" + as_block(script.spell(phrase::command), "sh") +
      "\nIt exits with 0 if all is right, and with 1 if a value is wrong or a call fails. It lists the devices and "
      "says which it uses; to pick one, pass its number or part of its name, or set `REPRO_DEVICE`. Further arguments, "
      "such as `-cl-opt-disable`, are added to the build options. `trace.cltrace` is the same case for clreplay.\n";
  text += "\n## Expected and actual results\n\n" + fault.details;
  if (is_permitted(expectations.trace().survey.facts.fault_summary)) text += "\nOpenCL permits this difference.\n";
  if (inventory.compared > 0) text += "\n" + as_prose(expectations.origin()) + "\n";
  text += findings_section(expectations.trace().survey.facts) + source_section(inventory, script.folder());
  if (!warnings.empty()) text += "\n## Limits of this test case\n\n";
  for (const std::string& warning : warnings) text += formatted("- {}\n", as_prose(warning));
  return text;
}

}  // namespace clr::repro
