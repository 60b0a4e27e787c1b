#include "replay/diagnose/suppressions.hpp"

#include <filesystem>
#include <sstream>

#include "replay/diagnose/stepping.hpp"
#include "replay/text/users_text.hpp"
#include "trace/numbers.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {

Cause cause_named(std::string_view name, std::span<const Cause> among, std::string_view command) {
  std::vector<std::string> names;
  for (const Cause cause : among) {
    if (cause_name(cause) == lower_case(name)) return cause;
    names.emplace_back(cause_name(cause));
  }
  throw Error(formatted("\"{}\" is not a cause that {} looks for; those are {}", name, command, joined(names, ", ")));
}

Suppressions::Suppressions(const std::string& path) : path_(path) {
  if (path.empty()) return;
  const std::optional<std::string> text = read_whole_file(path);
  if (!text) throw Error(formatted("cannot read the suppressions in {}", path));
  std::istringstream lines(users_text(*text, path));
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) try {
      Rule rule{++number};
      std::istringstream words(line.substr(0, line.find('#')));
      std::string cause;
      std::string rest;
      if (!(words >> cause)) continue;
      if (cause != "*") rule.cause = cause_named(cause, all_causes(), "clreplay");
      if (!(words >> rule.kernel)) throw Error("the cause needs a kernel's name after it, or * for any");
      std::getline(words, rest);
      const std::string_view place = trimmed(rest);
      const size_t colon = place.rfind(':');
      const std::optional<uint64_t> at = whole_number(place.substr(colon == std::string::npos ? 0 : colon + 1));
      if (!place.empty() && (!at || *at == 0 || *at > UINT32_MAX))
        throw Error(formatted("\"{}\" is neither LINE nor FILE:LINE", place));
      rule.line = static_cast<uint32_t>(at.value_or(0));
      if (colon != std::string::npos) rule.file = place.substr(0, colon);
      rules_.push_back(std::move(rule));
    } catch (const Error& error) {
      throw Error(formatted("{}, line {}: {}", path, number, error.what()));
    }
}

bool Suppressions::cover(Cause cause, std::string_view kernel, const SourcePlace& place) {
  bool is_covered = false;
  for (Rule& rule : rules_) {
    const bool is_its_file =
        rule.file.empty() ? !place.file : ("/" + place.file.value_or("")).ends_with("/" + rule.file);
    const bool matches = rule.cause.value_or(cause) == cause && (rule.kernel == "*" || rule.kernel == kernel) &&
                         (rule.line == 0 || (rule.line == place.line && is_its_file));
    rule.is_used |= matches;
    is_covered |= matches;
  }
  return is_covered;
}

bool Suppressions::cover(const Finding& finding) {
  if (finding.stepping && cover(finding.cause, finding.kernel->name, finding.stepping->first->place)) return true;
  return cover(finding.cause, finding.kernel ? finding.kernel->name : "",
               finding.fault && !finding.fault->incidents.empty() ? finding.fault->incidents[0].place : SourcePlace());
}

std::vector<std::string> Suppressions::unused() const {
  std::vector<std::string> sentences;
  for (const Rule& rule : rules_) {
    if (!rule.is_used) sentences.push_back(formatted("line {} of {} suppresses nothing", rule.number, path_));
  }
  return sentences;
}

std::string suppression_for(const Finding& finding) {
  std::string text = formatted("{} {}", cause_name(finding.cause), finding.kernel ? finding.kernel->name : "*");
  if (!finding.fault || finding.fault->incidents[0].place.line == 0) return text;
  const SourcePlace& place = finding.fault->incidents[0].place;
  const std::string file = place.file ? std::filesystem::path(*place.file).filename().string() + ":" : "";
  return formatted("{} {}{}", text, file, place.line);
}

}  // namespace clr
