#pragma once

// The user's side: their name, their terminal, and the conventions of their shell.

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace clr::os {

/// Empty if the system does not know it.
std::string user_name();
bool is_terminal(std::FILE* stream);
/// Zero if it is not known.
size_t terminal_columns(std::FILE* stream);
/// Writes and flushes. On a failure, errno tells why.
bool write_text(std::FILE* stream, std::string_view text);
/// Until the result is dropped, Ctrl-C is for this process's children alone. The terminal then gets its modes back.
std::shared_ptr<void> lend_terminal();

/// Splits as a shell would, but runs no command. Empty unless it is one plain command.
std::vector<std::string> split_command(const std::string& command);
/// The arguments that have the shell run a command line, with these words after it.
std::vector<std::string> shell_command(const std::string& line, std::vector<std::string> words);
/// With *, ? and [...].
bool fits_wildcards(const std::string& pattern, const std::string& name);

}  // namespace clr::os
