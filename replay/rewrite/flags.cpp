#include "replay/rewrite/flags.hpp"

#include <algorithm>

#include "replay/state/tracker.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/build_options.hpp"
#include "trace/error.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool matches(const BuildOption& pattern, const BuildOption& option) {
  if (pattern.flag == "-D" && !contains(pattern.value, "="))
    return option.flag == "-D" && option.macro_name() == pattern.value;
  if (pattern.value.empty() && option.flag.starts_with(pattern.flag + "=")) return true;
  return pattern.flag == option.flag && (pattern.value.empty() || unquoted(pattern.value) == unquoted(option.value));
}

bool replaces(const BuildOption& added, const BuildOption& option) {
  if (added.flag == "-D" || added.flag == "-U") return option.flag == "-D" && option.macro_name() == added.macro_name();
  const size_t equals = added.flag.find('=');
  return equals != std::string::npos ? option.flag.starts_with(added.flag.substr(0, equals + 1))
                                     : added.text() == option.text();
}

/// A recorded -D may have become a line of the prelude.
void undefine(std::string& prelude, const std::string& name) {
  std::string kept;
  for (const std::string& line : split(prelude, '\n')) {
    if (!line.starts_with("#define " + name + " ") && !line.starts_with("#define " + name + "(")) kept += line + "\n";
  }
  prelude = kept;
}

}  // namespace

KernelBuilds KernelBuilds::of(const TraceFile& trace, const std::string& kernel) {
  KernelBuilds builds{kernel};
  std::set<std::string> names;
  Tracker tracker;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    if (step.as<CreateKernel>() == nullptr || !effects.kernel) continue;
    names.insert(effects.kernel->name);
    if (effects.kernel->name != kernel) continue;
    builds.commands.insert(effects.kernel->program->built_at);
    for (const ProgramRef& unit : source_units(effects.kernel->program)) builds.commands.insert(unit->built_at);
  }
  if (!builds.commands.empty()) return builds;
  throw Error(formatted("--kernel {}: the trace has no such kernel{}", kernel,
                        suggestion(kernel, {names.begin(), names.end()})));
}

std::string FlagChange::text() const {
  std::vector<std::string> parts;
  if (!add.empty()) parts.push_back("with " + add);
  if (!drop.empty()) parts.push_back("without " + drop);
  return joined(parts, " and ") + (only && !parts.empty() ? " for kernel " + only->kernel : "");
}

Edit change_flags(const FlagChange& change, std::set<std::string>& dropped) {
  return [added = parse_build_options(change.add), drops = parse_build_options(change.drop), only = change.only,
          &dropped](Step& step) {
    auto* build = step.as<Build>();
    auto* link = step.as<Link>();
    if ((build == nullptr && link == nullptr) || (added.empty() && drops.empty())) return;
    if (only && !only->commands.contains(step.number)) return;
    std::string& text = build != nullptr ? build->options : link->options;
    std::vector<BuildOption> options = parse_build_options(text);
    for (const BuildOption& pattern : drops) {
      if (std::erase_if(options, [&](const BuildOption& option) { return matches(pattern, option); }) > 0)
        dropped.insert(pattern.text());
    }
    // A link takes no compiler options; its inputs have had them.
    for (const BuildOption& option : build != nullptr ? added : std::vector<BuildOption>()) {
      std::erase_if(options, [&](const BuildOption& each) { return replaces(option, each); });
      if (option.flag == "-D" || option.flag == "-U") undefine(build->prelude, option.macro_name());
      if (option.flag != "-U") options.push_back(option);
    }
    text = options_text(options);
  };
}

std::vector<std::string> idle_drops(const FlagChange& change, const std::set<std::string>& dropped) {
  std::vector<std::string> remarks;
  for (const BuildOption& option : parse_build_options(change.drop)) {
    if (!dropped.contains(option.text()))
      remarks.push_back(formatted("no build has the option {}, so dropping it changes nothing", option.text()));
  }
  return remarks;
}

}  // namespace clr
