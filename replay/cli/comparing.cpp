#include "replay/cli/comparing.hpp"

#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

void declare_timeout(Options& options, std::optional<double>& timeout) {
  options.number("--timeout", "SECONDS", timeout,
                 formatted("Call one command hung after this long (default {})", default_timeout));
}

double timeout_or_default(std::optional<double> timeout) {
  if (timeout == 0) throw Error("--timeout must be more than 0 seconds");
  return timeout.value_or(default_timeout);
}

void ComparingArguments::declare(Options& options) {
  options.flag("--exact", tolerance.exact, "Allow no floating-point tolerance");
  options.number("--ulp", "N", tolerance.ulp, "Floats this many representable values apart are close");
  options.number("--rel", "X", tolerance.relative, "Floats within this fraction of each other are close");
  options.number("--abs", "X", tolerance.absolute, "Floats within this distance are close");
  options.texts("--type", "[WHAT=]TYPE", types,
                "Compare as this type; WHAT is a buffer's number, an argument's name or KERNEL.ARGUMENT");
  declare_timeout(options, timeout);
}

JudgeOptions ComparingArguments::judge_options() const {
  if (tolerance.exact && (tolerance.ulp || tolerance.relative || tolerance.absolute))
    throw Error("--exact cannot be combined with --ulp, --rel or --abs");
  JudgeOptions options{{tolerance, {}}, timeout_or_default(timeout)};
  for (const std::string& text : types) options.compare.types.push_back(TypeOverride::parse(text));
  return options;
}

std::unique_ptr<OpenTrace> open_verified(const std::string& path) {
  auto trace = std::make_unique<OpenTrace>(path);
  trace->file.verify();
  return trace;
}

Target chosen_or_recorded(const std::string& name, const Survey& survey, Catalog& catalog, Remarks& remarks) {
  if (!name.empty()) return catalog.choose(name);
  const Device* wanted = survey.suspected_device();
  if (wanted == nullptr) return catalog.choose("cpu");
  if (const auto recorded = catalog.find_recorded(*wanted)) return *recorded;
  remarks.add(formatted("the {} device, {}, is not here, so the CPU is used",
                        survey.facts.fault_summary ? "suspected" : "recorded", device_label(*wanted)));
  return catalog.choose("cpu");
}

int deliver(const Report& report, const Invocation& invocation) {
  print(invocation.json ? report_json(report) : report_text(report));
  print_warnings(report.warnings.all());
  return exit_status(report.verdict);
}

}  // namespace clr
