#include <io.h>

#include <algorithm>

#include "replay/os/console.hpp"
#include "replay/os/handle_windows.hpp"
#include "replay/os/this_process.hpp"
// They need windows.h before them.
#include <shellapi.h>
#include <shlwapi.h>

namespace clr::os {
namespace {

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))); }

BOOL WINAPI overlook(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT ? TRUE : FALSE; }

}  // namespace

std::string user_name() { return environment_variable("USERNAME"); }

// An old console would show the codes for colours as they are.
bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0 &&
         SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

size_t terminal_columns(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  return GetConsoleScreenBufferInfo(handle_of(stream), &screen) != 0 ? screen.srWindow.Right - screen.srWindow.Left + 1
                                                                     : 0;
}

// A console would take bytes for its own code page.
bool write_text(std::FILE* stream, std::string_view text) {
  if (DWORD count = 0; GetConsoleMode(handle_of(stream), &count) != 0) {
    const std::wstring letters = wide(text);
    return WriteConsoleW(handle_of(stream), letters.data(), static_cast<DWORD>(letters.size()), &count, nullptr) != 0;
  }
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) return true;
  if (GetLastError() == ERROR_NO_DATA || GetLastError() == ERROR_BROKEN_PIPE) errno = EPIPE;
  return false;
}

std::shared_ptr<void> lend_terminal() {
  SetConsoleCtrlHandler(overlook, TRUE);
  return {nullptr, [](void*) { SetConsoleCtrlHandler(overlook, FALSE); }};
}

std::vector<std::string> split_command(const std::string& command) {
  const size_t start = command.find_first_not_of(" \t");
  if (start == std::string::npos || std::ranges::count(command, '"') % 2 != 0) return {};
  int count = 0;
  wchar_t** split = CommandLineToArgvW(wide(command.substr(start)).c_str(), &count);
  std::vector<std::string> words;
  for (const wchar_t* word : std::span(split, count)) words.push_back(narrow(word));
  LocalFree(split);
  return words;
}

// Without cmd.exe, which would read the words as well as the line.
std::vector<std::string> shell_command(const std::string& line, std::vector<std::string> words) {
  std::vector<std::string> command = split_command(line);
  if (command.empty()) command.push_back(line);
  words.insert(words.begin(), command.begin(), command.end());
  return words;
}

bool fits_wildcards(const std::string& pattern, const std::string& name) {
  return PathMatchSpecW(wide(name).c_str(), wide(pattern).c_str()) != 0;
}

}  // namespace clr::os
