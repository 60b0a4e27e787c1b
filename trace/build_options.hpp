#pragma once

#include <string>
#include <vector>

namespace clr {

/// One option of an OpenCL build, with its value if it takes one: "-D A=1" and "-DA=1" are both {"-D", "A=1"}.
struct BuildOption {
  std::string flag;
  std::string value;  ///< As written, quotes and all: drivers disagree about them, so they are kept.

  /// For -D and -U.
  std::string macro_name() const;
  std::string text() const;
};

/// Splits at white space outside quotes.
std::vector<BuildOption> parse_build_options(std::string_view options);
std::string options_text(const std::vector<BuildOption>& options);
/// The value of the last -cl-std, such as "CL2.0"; empty if there is none.
std::string language_standard(std::string_view options);
/// Without the quotes that group, and with \" as a plain quote.
std::string unquoted(std::string_view text);

}  // namespace clr
