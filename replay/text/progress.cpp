#include "replay/text/progress.hpp"

#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {

void Progress::show(uint64_t done) {
  if (!on_terminal_ || Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(200);
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_).count();
  std::string line =
      printable(total_ == 0 ? activity_ : formatted("{} s, command {} of {}: {}", seconds, done, total_, activity_));
  // A line that wraps cannot be written over.
  if (const size_t columns = os::terminal_columns(stderr); columns > 0 && line.size() >= columns)
    line.resize(columns - 1);
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
  shown_ = true;
}

}  // namespace clr
