// A refusal, a crash or a hang is a verdict on the driver, so it must not be this machine's doing, or the sandbox's.
// This part of LocalSession throws Error if it is.

#include <mutex>
#include <set>

#include "replay/os/errors.hpp"
#include "replay/run/local_session.hpp"
#include "replay/source/driver_log.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr double control_timeout = 60;

/// What went wrong; empty if nothing did.
std::string run_control(Driver driver, size_t device, Purpose purpose) {
  enum : Id { context = 1, queue, program, kernel, buffer };
  // A cached kernel would not show that the compiler and the linker can run.
  const ScratchFolder cache;
  driver.cache = cache.path();
  const Blob source = Blob::holding(bytes_of("kernel void clreplay_control(global int* word) { *word = 1; }"));
  try {
    LocalSession session(driver, device, {.timeout = control_timeout, .purpose = purpose});
    CommandNumber number = 0;
    for (const Command& command : std::initializer_list<Command>{
             CreateContext{context}, CreateQueue{queue, context},
             CreateProgram{program, context, ProgramForm::source, source}, Build{program},
             CreateKernel{kernel, program, "clreplay_control"},
             CreateBuffer{buffer, context, CL_MEM_READ_WRITE, sizeof(cl_int)},
             SetArg{kernel, 0, ArgKind::object, buffer}, Launch{{queue}, kernel, 1, {}, {1, 1, 1}},
             Read{{queue}, {buffer}, Shape::linear(sizeof(cl_int))}})
      session.send({++number, command});
    if (session.drain()) return {};
    return std::string(trimmed(session.stop()->reason + "\n" + session.stop()->log));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

void LocalSession::rule_out_own_causes() {
  if (options_.purpose != Purpose::trace || !device_) return;
  const Exit worker = worker_->poll().value_or(Exit());
  std::set<int> failures;
  for (const LogMessage& message : read_driver_log(stop_->log + "\n" + diagnostics()))
    failures.insert(message.system_error.value());
  // A driver may have removed the files that filled the disk.
  const bool is_full = is_nearly_full(scratch_.path()) || is_nearly_full(cache_folder_);
  if (is_full || std::ranges::any_of(os::errors_of_full_disk(), [&](int each) { return failures.contains(each); })) {
    throw Error(
        "the driver stopped with a disk full, so there is no verdict; TMPDIR and XDG_CACHE_HOME choose where it "
        "writes");
  }
  if (os::has_file_size_limit() && (worker.how_killed() == Killed::by_file_size_limit || failures.contains(EFBIG)))
    throw Error("the driver met the limit on the size of files (ulimit -f), so there is no verdict");

  if (!is_confined_) return;
  for (const LogMessage& message : read_driver_log(stop_->kind == StopKind::failed ? stop_->log : "")) {
    if (message.system_error != std::errc::permission_denied) continue;
    throw Error(
        formatted("the sandbox has kept the driver from a file that is not in the trace, so there is no verdict; {} "
                  "opens a path to it. The driver said: {}",
                  sandbox_read_variable, message.text));
  }
  require_driver_works_confined();
}

/// Tries a harmless kernel of our own, once for each device, and minds if it runs only outside the sandbox.
void LocalSession::require_driver_works_confined() const {
  static std::mutex mutex;
  static std::map<std::pair<std::string, size_t>, std::string> problems;
  const std::lock_guard lock(mutex);
  const std::pair key(driver_.library, *device_);
  if (!problems.contains(key)) {
    const std::string problem = run_control(driver_, *device_, Purpose::confined_control);
    const bool is_sandboxes_doing = !problem.empty() && run_control(driver_, *device_, Purpose::unconfined).empty();
    problems[key] = is_sandboxes_doing ? problem : "";
  }
  if (problems.at(key).empty()) return;
  throw Error(formatted(
      "the driver {} does not work in the sandbox, so there is no verdict. {} and {} open paths to it; for a trace "
      "that you trust, --no-sandbox turns it off. With a trivial kernel: {}",
      driver_.library, sandbox_read_variable, sandbox_write_variable, problems.at(key)));
}

}  // namespace clr
