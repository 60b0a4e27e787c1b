#include <fnmatch.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wordexp.h>

#include <csignal>

#include "replay/os/console.hpp"

namespace clr::os {

std::string user_name() {
  const passwd* account = getpwuid(getuid());
  return account != nullptr ? account->pw_name : "";
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

size_t terminal_columns(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool write_text(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

std::shared_ptr<void> lend_terminal() {
  const auto is_in_foreground = [] { return tcgetpgrp(STDIN_FILENO) == getpgrp(); };
  termios modes{};
  const bool has_modes = tcgetattr(STDIN_FILENO, &modes) == 0 && is_in_foreground();
  // A handler, since a child would inherit SIG_IGN.
  struct sigaction overlook {};
  overlook.sa_handler = [](int) {};
  struct sigaction before {};
  sigaction(SIGINT, &overlook, &before);
  const auto take_back = [=](void*) {
    sigaction(SIGINT, &before, nullptr);
    // A debugger that had to be killed leaves the terminal in its own modes.
    if (has_modes && is_in_foreground()) tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  };
  return {nullptr, take_back};
}

std::vector<std::string> split_command(const std::string& command) {
  wordexp_t split{};
  if (wordexp(command.c_str(), &split, WRDE_NOCMD) != 0) return {};
  std::vector<std::string> words(split.we_wordv, split.we_wordv + split.we_wordc);
  wordfree(&split);
  return words;
}

std::vector<std::string> shell_command(const std::string& line, std::vector<std::string> words) {
  words.insert(words.begin(), {"/bin/sh", "-c", line + " \"$@\"", "sh"});
  return words;
}

bool fits_wildcards(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace clr::os
