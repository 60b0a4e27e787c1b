#pragma once

#include <chrono>
#include <cstdio>
#include <string>

#include "replay/os/console.hpp"

namespace clr {

/// One line on standard error, if that is a terminal and the work takes a while. It is wiped when the work ends.
class Progress {
 public:
  /// Counts commands, up to `total`. With a total of zero it shows only the activity.
  Progress(std::string activity, uint64_t total) : activity_(std::move(activity)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  void describe(const std::string& activity) { activity_ = activity; }
  void show(uint64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  std::string activity_;
  uint64_t total_;
  bool on_terminal_ = os::is_terminal(stderr);
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::seconds(1);
};

}  // namespace clr
