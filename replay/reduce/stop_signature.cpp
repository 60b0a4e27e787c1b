#include "replay/reduce/stop_signature.hpp"

#include "trace/text.hpp"

namespace clr {
namespace {

/// Each word with a digit in it is an address, a position or a generated name, and each quotation a piece of source.
std::string without_particulars(std::string_view line) {
  std::string result;
  for (const std::string& word : split(line, ' ')) {
    if (word.find_first_of("0123456789") == std::string::npos && word[0] != '\'' && word[0] != '%')
      result += " " + word;
  }
  return result;
}

}  // namespace

std::string stop_signature(const TestCase& test, const Stop& stop) {
  std::string signature = stop.kind == StopKind::hung ? "hung" : stop.reason.substr(0, stop.reason.find(';'));
  for (const Step& step : test.steps) {
    // A launch that runs behind the host's back can bring the process down during any later command.
    const bool is_compiling =
        step.as<Build>() != nullptr || step.as<Link>() != nullptr || step.as<CreateKernel>() != nullptr;
    if (step.number == stop.command && is_compiling) signature += " in " + std::string(kind_name(step.command));
  }
  if (stop.kind == StopKind::hung) return signature;
  const std::vector<std::string> lines = split(stop.log, '\n');
  for (const std::string_view mark : {"assert", "panicked", "unreachable", "fatal", "terminate", "error"}) {
    const auto has_mark = [&](const std::string& line) { return contains(lower_case(line), mark); };
    if (const auto line = std::ranges::find_if(lines, has_mark); line != lines.end())
      return signature + (mark == "error" || mark == "fatal" ? without_particulars(*line) : " " + *line);
  }
  const bool is_warning = !lines.empty() && contains(lines.back(), "warning");
  return lines.empty() || is_warning ? signature : signature + without_particulars(lines.back());
}

}  // namespace clr
