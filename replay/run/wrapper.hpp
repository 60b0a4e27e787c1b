#pragma once

// A debugger or profiler that the worker runs under.

#include "replay/os/process.hpp"

namespace clr {

struct Wrapper {
  std::vector<std::string> words;  ///< Empty for none.
  bool prints_to_stderr = false;   ///< Standard output is for JSON alone.

  /// Splits as a shell would, but runs no command. Throws Error.
  static Wrapper parse(const std::string& command, bool prints_to_stderr);
  explicit operator bool() const { return !words.empty(); }

  /// Changes how the worker is launched. While the result lives the wrapper has the terminal, Ctrl-C included. The
  /// worker still writes to its own files, since what kernels print must not reach the terminal raw.
  std::shared_ptr<void> wrap(Launching& launching, const os::Handle& standard_error) const;
  /// For as long as it takes: a profiler writes its report, and a debugger waits for its user.
  static Exit wait(Process& process);
  /// For a wrapper that has gone in mid-run. Throws unless it passes on that the worker crashed.
  void require_crash(Process& process, uint64_t command, const std::string& diagnostics) const;
};

}  // namespace clr
