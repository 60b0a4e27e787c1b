#include "replay/run/worker/wrapped.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "replay/os/this_process.hpp"

namespace clr::worker {
namespace {

/// Empty unless the worker is wrapped.
std::filesystem::path users_folder;

}  // namespace

void settle_under_wrapper(const std::string& scratch, bool has_run) {
  if (std::getenv(wrapped_variable) == nullptr) return;
  if (has_run) {
    std::fputs("clreplay: a replay runs only once; to run it again, quit and start clreplay anew\n", stderr);
    std::_Exit(2);
  }
  std::error_code removed;
  users_folder = std::filesystem::current_path(removed);
  os::redirect_standard_streams(scratch + "/input", scratch + "/output", scratch + "/errors");
}

void exit_if_wrapped() {
  std::error_code unreachable;
  std::filesystem::current_path(users_folder, unreachable);
  if (!unreachable) std::exit(0);
}

}  // namespace clr::worker
