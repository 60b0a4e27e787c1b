#pragma once

// What a driver and its compiler print, as data. A log also quotes the program's source, which may say anything.

#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace clr {

struct LogMessage {
  std::string text;
  std::optional<uint64_t> error_line;  ///< For a compiler's error: the line of the source that it is about.
  /// A failure of the system that it reports, of those that are the machine's doing: a full disk or quota, the limit on
  /// the size of files, or a file that may not be opened.
  std::error_code system_error;
};

/// One for each line that is not a quotation of the source.
std::vector<LogMessage> read_driver_log(std::string_view log);

}  // namespace clr
