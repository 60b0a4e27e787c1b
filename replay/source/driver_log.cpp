#include "replay/source/driver_log.hpp"

#include <algorithm>

#include "replay/text/numbers.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Compilers put a caret below the source that they quote.
bool is_caret_line(std::string_view line) {
  return contains(line, "^") && line.find_first_not_of("^~| \t\r") == std::string_view::npos;
}

/// "FILE:LINE:COLUMN: error: ..." or, from PoCL, "error: FILE:LINE:COLUMN: ...".
std::optional<uint64_t> error_line_of(const std::vector<std::string>& fields) {
  const auto line =
      std::ranges::find_if(fields, [](const std::string& field) { return whole_number(field).has_value(); });
  const bool is_error = std::ranges::any_of(fields, [](const std::string& field) { return field.ends_with("error"); });
  return is_error && line != fields.end() ? whole_number(*line) : std::nullopt;
}

/// The system's own words are all that a driver passes on of a failure.
std::error_code system_error_in(const LogMessage& message) {
  const auto is_reported = [&](int number) { return contains(message.text, std::generic_category().message(number)); };
  // An error at a line of the source can be a failure to read an included file. Otherwise its words are the source's.
  if (message.error_line)
    return {trimmed(message.text).ends_with("': " + std::generic_category().message(EACCES)) ? EACCES : 0,
            std::generic_category()};
  for (const int number : {ENOSPC, EDQUOT, EFBIG, EACCES}) {
    if (is_reported(number)) return {number, std::generic_category()};
  }
  // A linker that the limit has killed.
  return {contains(message.text, "File size limit") ? EFBIG : 0, std::generic_category()};
}

}  // namespace

std::vector<LogMessage> read_driver_log(std::string_view log) {
  std::vector<LogMessage> messages;
  for (const std::string& line : split(log, '\n')) {
    if (is_caret_line(line)) {
      if (!messages.empty()) messages.pop_back();
      continue;
    }
    LogMessage& message = messages.emplace_back(LogMessage{line, error_line_of(split(line, ':'))});
    message.system_error = system_error_in(message);
  }
  return messages;
}

}  // namespace clr
