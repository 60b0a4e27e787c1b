#pragma once

#include <string>
#include <vector>

namespace clr {

/// Text from a trace or a driver may hold anything, so control characters are shown escaped.
std::string printable(std::string_view text);
void print(std::string_view text);
void print_to_stderr(std::string_view text);
void print_warnings(const std::vector<std::string>& warnings);
/// Every line, with the prefix before it.
std::string indented(std::string_view text, std::string_view prefix = "  ");
/// Columns padded to their widest cell.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view prefix = "  ");
/// Quoted if a shell would need that.
std::string shell_word(const std::string& word);

}  // namespace clr
