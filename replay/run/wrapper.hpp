#pragma once

// A debugger or profiler that the worker runs under.

#include <termios.h>

#include <csignal>

#include "replay/os/process.hpp"

namespace clr {

struct Wrapper {
  std::vector<std::string> words;  ///< Empty for none.
  bool prints_to_stderr = false;   ///< Standard output is for JSON alone.

  /// Splits as a shell would, but runs no command. Throws Error.
  static Wrapper parse(const std::string& command, bool prints_to_stderr);
  explicit operator bool() const { return !words.empty(); }
};

/// While it lives the wrapper has the terminal, Ctrl-C included. The worker still writes to its own files, since what
/// kernels print must not reach the terminal raw.
class WrappedLaunch {
 public:
  /// Changes how the worker is launched.
  WrappedLaunch(const Wrapper& wrapper, Launching& launching);
  WrappedLaunch(const WrappedLaunch&) = delete;
  WrappedLaunch& operator=(const WrappedLaunch&) = delete;
  ~WrappedLaunch();

  /// For as long as it takes: a profiler writes its report, and a debugger waits for its user.
  static Exit wait(Process& process);
  /// For a wrapper that has gone in mid-run. Throws unless it passes on that the worker crashed.
  void check_early_end(Process& process, uint64_t command, const std::string& diagnostics) const;

 private:
  std::string name_;
  struct sigaction on_interrupt_ {};
  std::optional<termios> terminal_;
};

}  // namespace clr
