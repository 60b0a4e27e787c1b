#include "replay/export/report.hpp"

#include "replay/state/describe.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::repro {
namespace {

constexpr size_t most_listed = 12;
constexpr size_t longest_quoted_source = 6000;
constexpr size_t longest_quoted_log = 4000;
constexpr std::string_view not_in_trace = "not known";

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
  return formatted("- **{}:** {}\n", label, markdown.empty() ? not_in_trace : markdown);
}

std::string listed(const Words& items, std::string (*format)(std::string_view), std::string_view separator) {
  Words shown;
  for (size_t index = 0; index < std::min(items.size(), most_listed); ++index) shown.push_back(format(items[index]));
  if (items.size() > shown.size()) shown.push_back(formatted("and {} more", items.size() - shown.size()));
  return joined(shown, separator);
}

std::string log_block(std::string_view log) {
  if (trimmed(log).empty()) return "";
  const size_t left_out = log.size() - std::min(log.size(), longest_quoted_log);
  return formatted("\nThe driver said{}:\n\n{}", left_out > 0 ? ", at the end" : "", as_block(log.substr(left_out)));
}

std::string environment_section(const Subject& subject, const Inventory& inventory) {
  const Origin& origin = subject.trace.survey.facts.origin;
  const Device device = subject.device().value_or(Device());
  const auto both = [](const std::string& first, const std::string& second) {
    return first.empty() || second.empty() ? as_prose(first + second) : as_prose(formatted("{} ({})", first, second));
  };
  std::string text = "\n## Environment\n\n" + bullet("Device", both(device.name, device.vendor)) +
                     bullet("Driver version", as_prose(device.driver_version)) +
                     bullet("Platform", both(device.platform, device.platform_version)) +
                     bullet("OS", as_prose(origin.system));
  Words settings;
  for (const Variable& variable : origin.environment) settings.push_back(variable.name + "=" + variable.value);
  if (!settings.empty()) text += bullet("Environment variables", listed(settings, as_code, ", "));
  for (size_t index = 0; index < std::min(inventory.builds.size(), most_listed); ++index) {
    const auto& [file, options] = inventory.builds[index];
    text += bullet(file.empty() ? "Link options" : "Build options of " + as_code(file), as_code(options));
  }
  if (inventory.builds.size() > most_listed)
    text += formatted("- {} are in the program.\n", counted(inventory.builds.size() - most_listed, "more build"));
  return text;
}

std::string value_lines(std::string_view place, std::string_view type, std::string_view expected,
                        std::string_view actual) {
  return bullet("First wrong value", as_code(place) + (type.empty() ? "" : ", of type " + as_code(type))) +
         bullet("Expected", as_code(expected)) + bullet("Actual", as_code(actual));
}

/// What is wrong, in a sentence, and the lines that show it. The sentence is empty if nothing is known to be.
struct Fault {
  std::string sentence;
  std::string details;
};

Fault fault_of(const Subject& subject) {
  const Facts& facts = subject.trace.survey.facts;
  if (const auto& fault_summary = facts.fault_summary) {
    std::string details =
        bullet("Expected", "the program runs to its end") + bullet("Actual", as_prose(fault_summary->symptom));
    if (!fault_summary->expected.empty())
      details = value_lines(fault_summary->place, fault_summary->type, fault_summary->expected, fault_summary->actual);
    return {fault_summary->symptom, details + log_block(fault_summary->log)};
  }
  const std::optional<Comparison> comparison = subject.expectations.recording_against_reference();
  if (comparison && comparison->first) {
    const ValueComparison& values = comparison->first->values;
    const Sample& first = values.samples.at(0);
    return {formatted("{} of {} values differ from the reference's in {}", values.different, values.values,
                      comparison->first->description),
            value_lines(first.place, first.type, first.expected, first.actual)};
  }
  const TraceFile& file = subject.trace.file;
  const auto stopped = [](const std::string& sentence, std::string_view log) -> Fault {
    return {sentence,
            bullet("Expected", "the program runs to its end") + bullet("Actual", as_prose(sentence)) + log_block(log)};
  };
  if (const auto& build = subject.expectations.refused_build()) {
    return stopped(formatted("{} fails with {}, though the reference accepts it", describe_command(file, build->number),
                             status_name(build->outcome->status)),
                   build->outcome->log);
  }
  if (const auto& stop = facts.stop)
    return stopped(formatted("the run stopped at {}: {}", describe_command(file, stop->command), stop->reason),
                   stop->log);
  std::string details = "No wrong value is known: the recording was not compared with a reference.\n";
  if (comparison && comparison->compared > 0) details = "The recorded values agree with the reference's.\n";
  if (file.ending() == Ending::interrupted)
    details += "The application did not end in order, and the trace does not say why.\n";
  return {"", details};
}

std::string findings_section(const std::optional<FaultSummary>& fault_summary) {
  if (!fault_summary) {
    return "\n## What is known\n\nThe trace holds no diagnosis, so the reproduction rate, the devices that are right "
           "and any workaround are not known.\n";
  }
  std::string text = "\n## What is known\n\n";
  if (!fault_summary->cause.empty()) text += bullet("Diagnosed cause", as_prose(fault_summary->cause));
  text += bullet("Reproduction rate",
                 fault_summary->attempts == 0
                     ? ""
                     : formatted("{} of {}", fault_summary->failures, counted(fault_summary->attempts, "run")));
  const auto add_list = [&](std::string_view label, const Words& items) {
    if (!items.empty()) text += formatted("- **{}:**\n", label);
    for (const std::string& item : items) text += formatted("  - {}\n", as_prose(item));
  };
  add_list("Right on", fault_summary->right_on);
  add_list("Also wrong on", fault_summary->wrong_on);
  add_list("Ruled out", fault_summary->ruled_out);
  return text +
         bullet("Workaround", fault_summary->workaround.empty() ? "none known" : as_prose(fault_summary->workaround));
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

std::optional<Device> Subject::device() const {
  return trace.survey.facts.fault_summary ? trace.survey.facts.fault_summary->suspect : trace.survey.device;
}

bool Subject::is_confirmed() const { return expectations.reference() || trace.survey.facts.fault_summary; }

std::string Subject::expected_origin() const {
  const std::optional<Device> source =
      expectations.reference() ? expectations.reference()->device : trace.survey.device;
  const std::string label = source ? one_line(device_label(*source)) : "a device that is not known";
  if (is_confirmed()) return formatted("The expected values are those of a reference, {}.", label);
  return formatted("The expected values are the recording's, made on {}, and may themselves be the bug.", label);
}

Words heading_of(const Subject& subject, const Language& language) {
  const std::optional<Device> device = subject.device();
  return {harmless("An OpenCL test case" + (device ? " for " + device_label(*device) : "") + ". See REPORT.md."),
          harmless(subject.expected_origin()),
          "",
          formatted("    {} [DEVICE]", language.command()),
          "",
          "DEVICE, or the variable REPRO_DEVICE, is a number or part of a name from the list that is printed.",
          "The exit status is 0 if all is right, 1 if a value is wrong or a call fails, and 2 if the test cannot run."};
}

std::string report_of(const Subject& subject, const Inventory& inventory, const Script& script, const Words& warnings) {
  const Fault fault = fault_of(subject);
  const std::optional<Device> device = subject.device();
  const std::string where = device ? " on " + as_prose(device_label(*device)) : "";
  const std::string what =
      inventory.kernels.size() == 1 ? "Kernel " + as_code(inventory.kernels[0]) : "An OpenCL program";
  std::string text = fault.sentence.empty() ? formatted("# OpenCL test case{}\n\n", where)
                                            : formatted("# {} fails{}\n\n", what, where);
  if (!fault.sentence.empty()) {
    std::string sentence = as_prose(fault.sentence);
    sentence[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence[0])));
    text += sentence + (sentence.ends_with('.') ? "\n\n" : ".\n\n");
  }
  text += formatted("The attached program makes {}{} and checks {}. It needs nothing but OpenCL{}.\n",
                    counted(inventory.launches, "launch", "launches"),
                    inventory.kernels.empty() ? "" : " of " + listed(inventory.kernels, as_code, ", "),
                    counted(inventory.compared, "read-back"),
                    script.language().file_name().ends_with(".py") ? " and PyOpenCL" : "");
  text += environment_section(subject, inventory);
  text += "\n## Steps to reproduce\n\nIn the attached folder:\n\n" + as_block(script.language().command(), "sh") +
          "\nIt exits with 0 if all is right, and with 1 if a value is wrong or a call fails. It lists the devices and "
          "says which it uses; to pick one, pass its number or part of its name, or set `REPRO_DEVICE`.\n";
  text += "\n## Expected and actual results\n\n" + fault.details;
  if (inventory.compared > 0) text += "\n" + as_prose(subject.expected_origin()) + "\n";
  text += findings_section(subject.trace.survey.facts.fault_summary) + source_section(inventory, script.folder());
  if (!warnings.empty()) text += "\n## Limits of this test case\n\n";
  for (const std::string& warning : warnings) text += formatted("- {}\n", as_prose(warning));
  return text;
}

}  // namespace clr::repro
