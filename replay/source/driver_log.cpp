#include "replay/source/driver_log.hpp"

#include <algorithm>

#include "replay/os/errors.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Compilers put a caret below the source that they quote.
bool is_caret_line(std::string_view line) {
  return contains(line, "^") && line.find_first_not_of("^~| \t\r") == std::string_view::npos;
}

/// "FILE:LINE:COLUMN: error: ..." or, from PoCL, "error: FILE:LINE:COLUMN: ...".
std::optional<uint64_t> error_line_of(const std::vector<std::string>& fields) {
  const auto is_number = [](const std::string& field) { return whole_number(field).has_value(); };
  const auto line = std::ranges::find_if(fields, is_number);
  const bool is_error = std::ranges::any_of(fields, [](const std::string& field) { return field.ends_with("error"); });
  return is_error && line != fields.end() ? whole_number(*line) : std::nullopt;
}

/// The system's own words are all that a driver passes on of a failure.
int error_number_in(const LogMessage& message) {
  const auto words_for = [](int number) { return std::generic_category().message(number); };
  // An error at a line of the source can be a failure to read an included file. Otherwise its words are the source's.
  if (message.error_line) return trimmed(message.text).ends_with("': " + words_for(EACCES)) ? EACCES : 0;
  std::vector<int> numbers = os::errors_of_full_disk();
  numbers.insert(numbers.end(), {EFBIG, EACCES});
  for (const int number : numbers) {
    if (contains(message.text, words_for(number))) return number;
  }
  // A linker that the limit has killed.
  return contains(message.text, "File size limit") ? EFBIG : 0;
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
    message.system_error = {error_number_in(message), std::generic_category()};
  }
  return messages;
}

}  // namespace clr
