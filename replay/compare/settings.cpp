#include "replay/compare/settings.hpp"

#include <cmath>

#include "replay/text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::array<std::pair<std::string_view, std::optional<double> Tolerance::*>, 5> bounds{
    {{"--ulp", &Tolerance::ulp},
     {"--rel", &Tolerance::relative},
     {"--abs", &Tolerance::absolute},
     {"--int-abs", &Tolerance::integer},
     {"--outliers", &Tolerance::outliers}}};

double bound_in(const Variable& setting) {
  char* end = nullptr;
  const double bound = std::strtod(setting.value.c_str(), &end);
  if (setting.value.empty() || *end != 0 || !std::isfinite(bound) || bound < 0)
    throw Error(formatted("the trace holds {} {}, which is not a number from 0 up", setting.name, setting.value));
  return bound;
}

}  // namespace

std::vector<Variable> settings_of(const CompareOptions& options) {
  std::vector<Variable> settings;
  if (options.tolerance.exact) settings.push_back({"--exact", ""});
  for (const auto& [name, member] : bounds) {
    if (const std::optional<double>& bound = options.tolerance.*member)
      settings.push_back({std::string(name), formatted("{}", *bound)});
  }
  for (const TypeOverride& each : options.types)
    settings.push_back({"--type", each.subject + (each.subject.empty() ? "" : "=") + each.type.name});
  return settings;
}

std::string settings_text(const std::vector<Variable>& settings) {
  std::string text;
  for (const auto& [name, value] : settings) text += " " + name + (value.empty() ? "" : " " + shell_word(value));
  return text;
}

std::vector<Variable> inherit_settings(CompareOptions& options, const std::vector<Variable>& settings) {
  const std::vector<Variable> given = settings_of(options);
  CompareOptions kept;
  for (const Variable& setting : settings) {
    const auto* bound = std::ranges::find_if(bounds, [&](const auto& each) { return each.first == setting.name; });
    if (bound != bounds.end()) kept.tolerance.*bound->second = bound_in(setting);
    if (setting.name == "--exact") kept.tolerance.exact = true;
    if (setting.name == "--type") kept.types.push_back(TypeOverride::parse(setting.value));
  }
  options.tolerance = options.tolerance.or_else(kept.tolerance);
  if (options.types.empty()) options.types = std::move(kept.types);
  std::vector<Variable> taken = settings_of(options);
  std::erase_if(taken, [&](const Variable& each) { return std::ranges::count(given, each.name, &Variable::name) > 0; });
  return taken;
}

}  // namespace clr
