#pragma once

#include <functional>
#include <memory>

namespace clr {

/// Threads that help a caller through a list of tasks. They start when they are first wanted, take no signal that is
/// sent to the process, and end after a second without work. A caller never waits for one to become free.
class HelperThreads {
 public:
  HelperThreads();

  /// How many threads can work at once, the caller included.
  size_t width() const;
  /// Runs task(0) to task(count - 1), and returns when all have ended. Throws the first exception of any of them.
  void share(size_t count, const std::function<void(size_t)>& task);

 private:
  struct Pool;
  std::shared_ptr<Pool> pool_;
};

}  // namespace clr
