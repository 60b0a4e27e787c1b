#include "replay/os/isolated.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <list>
#include <thread>

#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::chrono::milliseconds copy_poll_interval{5};
/// For a copy to stop its workers.
constexpr std::chrono::seconds copy_grace{2};

class ForkedJob {
 public:
  ForkedJob(size_t number, const IsolatedJobs& jobs) : job(number), id_(fork()) {
    if (id_ < 0) throw Error(formatted("cannot start a process: {}", std::strerror(errno)));
    if (id_ == 0) _exit(work_in_copy(jobs));
  }
  ForkedJob(const ForkedJob&) = delete;
  ForkedJob& operator=(const ForkedJob&) = delete;
  ~ForkedJob() {
    if (poll()) return;
    kill(id_, SIGTERM);
    const auto deadline = std::chrono::steady_clock::now() + copy_grace;
    for (; !poll(); std::this_thread::sleep_for(copy_poll_interval)) {
      if (std::chrono::steady_clock::now() > deadline) kill(id_, SIGKILL);
    }
  }

  std::optional<Exit> poll() {
    int status = 0;
    if (!exit_ && waitpid(id_, &status, WNOHANG) != 0)
      exit_ = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
    return exit_;
  }

  std::optional<std::string> answer() const { return read_whole_file(scratch_.file("answer")); }

  const size_t job;

 private:
  int work_in_copy(const IsolatedJobs& jobs) const {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("TMPDIR", scratch_.path().c_str(), 1);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    try {
      PendingFile output(scratch_.file("answer"));
      const std::string text = jobs.work(job);
      output.create().write_at(0, bytes_of(text));
      output.commit();
      return 0;
    } catch (...) {
      // Nothing may unwind into the frames that belong to the original.
      return 1;
    }
  }

  ScratchFolder scratch_;
  pid_t id_;
  std::optional<Exit> exit_;
};

}  // namespace

void run_isolated(const IsolatedJobs& jobs) {
  std::list<ForkedJob> running;
  for (size_t next = 0; next < jobs.count || !running.empty();) {
    while (next < jobs.count && running.size() < jobs.at_once) running.emplace_back(next++, jobs);
    std::this_thread::sleep_for(copy_poll_interval);
    running.remove_if([&](ForkedJob& each) {
      const std::optional<Exit> exit = each.poll();
      if (exit) jobs.done(each.job, each.answer(), *exit);
      return exit.has_value();
    });
    throw_if_interrupted();
    jobs.heartbeat();
  }
}

}  // namespace clr
