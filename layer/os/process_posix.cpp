#include <cxxabi.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "layer/os/process.hpp"
#include "trace/os/descriptor_posix.hpp"

namespace clr::os {
namespace {

/// The trace's descriptor has a high number. Linux makes room for that at once while the process has one thread, but
/// takes over 10 ms when it has several.
[[gnu::constructor]] void make_room_for_descriptors() {
  const int error = errno;
  if (const int high = move_aside(open("/", O_PATH | O_CLOEXEC)); high >= 0) close(high);
  errno = error;
}

/// Past a file-size limit, or to a pipe without a reader, a write raises a signal that would end the application.
void write_without_signals(int descriptor, std::string_view text) {
  sigset_t raised;
  sigemptyset(&raised);
  for (const int signal : {SIGXFSZ, SIGPIPE}) sigaddset(&raised, signal);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &raised, &before);
  const ssize_t written = write(descriptor, text.data(), text.size());
  if (written < 0 && (errno == EFBIG || errno == EPIPE)) {
    sigemptyset(&raised);
    sigaddset(&raised, errno == EFBIG ? SIGXFSZ : SIGPIPE);
    const timespec at_once{};
    sigtimedwait(&raised, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

std::string executable_name() {
  // Not argv[0], which some programs overwrite with their arguments.
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).filename();
}

void write_to_standard_error(std::string_view text) { write_without_signals(STDERR_FILENO, text); }

void append_to_file(const std::string& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (descriptor < 0) return;
  write_without_signals(descriptor, text);
  close(descriptor);
}

bool create_new_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return false;
  close(descriptor);
  return true;
}

Peeked peek(const void* from, std::span<uint8_t> to) {
  const iovec local{to.data(), to.size()};
  const iovec remote{const_cast<void*>(from), to.size()};
  const ssize_t copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  if (copied < 0 && errno != EFAULT) return Peeked::refused;
  return copied == static_cast<ssize_t>(to.size()) ? Peeked::copied : Peeked::gone;
}

// Not atexit(), whose handlers belong to the library that registers them, and run when that is unloaded.
void call_at_exit(void (*handler)()) {
  const auto run = [](void* function) { reinterpret_cast<void (*)()>(function)(); };
  // Any address that is no library's will do. Given none, ThreadSanitizer drops the argument.
  static char no_library;
  abi::__cxa_atexit(run, reinterpret_cast<void*>(handler), &no_library);
}

bool call_in_copied_process(void (*handler)()) { return pthread_atfork(nullptr, nullptr, handler) == 0; }

}  // namespace clr::os
