#include "trace/helper_threads.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>

#include "trace/os/threads.hpp"

namespace clr {
namespace {

/// More would only wait for the file.
constexpr size_t most_sharing_threads = 8;
constexpr auto longest_idle = std::chrono::seconds(1);

struct SharedTasks {
  const std::function<void(size_t)>& task;
  size_t count;
  std::atomic<size_t> next{0};
  size_t helpers = 0;
  std::exception_ptr failure;

  std::exception_ptr work() {
    try {
      for (size_t index = next++; index < count; index = next++) task(index);
      return nullptr;
    } catch (...) {
      next = count;
      return std::current_exception();
    }
  }
};

}  // namespace

struct HelperThreads::Pool : std::enable_shared_from_this<Pool> {
  const size_t width = std::min(os::usable_cores(), most_sharing_threads);
  std::mutex mutex;
  std::condition_variable wanted;
  std::condition_variable left;
  std::list<SharedTasks*> open;  ///< One for each caller.
  size_t threads = 0;
  size_t helping = 0;

  /// Callers take cores too, and when there are enough of them none is spare.
  SharedTasks* unfinished_tasks() const {
    if (open.size() + helping >= width) return nullptr;
    const auto found = std::find_if(open.begin(), open.end(), [](auto* each) { return each->next < each->count; });
    return found != open.end() ? *found : nullptr;
  }

  void serve() {
    std::unique_lock lock(mutex);
    SharedTasks* tasks = nullptr;
    // The answer is kept: other threads take tasks without the lock, so asking again could find none.
    const auto find_tasks = [&] {
      tasks = unfinished_tasks();
      return tasks != nullptr;
    };
    while (wanted.wait_for(lock, longest_idle, find_tasks)) {
      ++helping;
      ++tasks->helpers;
      lock.unlock();
      const std::exception_ptr failure = tasks->work();
      lock.lock();
      if (failure) tasks->failure = failure;
      --helping;
      if (--tasks->helpers == 0) left.notify_all();
    }
    --threads;
  }

  void start_threads(size_t count) {
    try {
      for (; threads < count; ++threads)
        os::start_background_thread("clreplay-pack", [pool = shared_from_this()] { pool->serve(); });
    } catch (const std::exception&) {
      return;  // The caller does the work alone.
    }
  }
};

HelperThreads::HelperThreads() : pool_(std::make_shared<Pool>()) {}

size_t HelperThreads::width() const { return pool_->width; }

void HelperThreads::share(size_t count, const std::function<void(size_t)>& task) {
  if (count == 0) return;
  if (os::other_threads_are_dead()) {
    for (size_t index = 0; index < count; ++index) task(index);
    return;
  }
  // Cancelling this thread in a write would unwind the tasks from under its helpers.
  const os::CancellationGuard no_cancellation;
  SharedTasks tasks{task, count};
  const size_t helpers = std::min(count, pool_->width) - 1;
  std::unique_lock lock(pool_->mutex);
  const auto place = pool_->open.insert(pool_->open.end(), &tasks);
  pool_->start_threads(helpers);
  lock.unlock();
  for (size_t woken = 0; woken < helpers; ++woken) pool_->wanted.notify_one();
  const std::exception_ptr failure = tasks.work();
  lock.lock();
  pool_->open.erase(place);
  pool_->left.wait(lock, [&] { return tasks.helpers == 0; });
  if (failure || tasks.failure) std::rethrow_exception(failure ? failure : tasks.failure);
}

}  // namespace clr
