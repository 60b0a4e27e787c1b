#include "replay/run/worker/wrapped.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace clr::worker {
namespace {

int users_folder = -1;

void reopen_stream(int stream, const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_APPEND);
  dup2(file, stream);
  close(file);
}

}  // namespace

void settle_under_wrapper(const std::string& scratch, bool has_run) {
  if (std::getenv(wrapped_variable) == nullptr) return;
  if (has_run) {
    std::fputs("clreplay: a replay runs only once; to run it again, quit and start clreplay anew\n", stderr);
    _exit(2);
  }
  users_folder = open(".", O_PATH | O_CLOEXEC);
  reopen_stream(STDIN_FILENO, scratch + "/input");
  reopen_stream(STDOUT_FILENO, scratch + "/output");
  reopen_stream(STDERR_FILENO, scratch + "/errors");
}

void exit_if_wrapped() {
  if (users_folder >= 0 && fchdir(users_folder) == 0) std::exit(0);
}

}  // namespace clr::worker
