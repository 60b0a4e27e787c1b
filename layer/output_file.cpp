#include "layer/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "trace/recording_contract.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr::layer {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool switched_on(const char* name) {
  const std::string value = variable(name);
  return !value.empty() && value != "0";
}

/// Past a file-size limit, or to a pipe without a reader, a write raises a signal that would end the application.
bool write_without_signals(int descriptor, std::string_view text) {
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
  return written == static_cast<ssize_t>(text.size());
}

/// Returns false if there is no run, or `extra_flags` forbid the opening.
bool append_to_run_file(const char* name, std::string_view text, int extra_flags = 0) {
  if (!started_by_record()) return false;
  const std::string path = variable(contract::run_variable) + "/" + name;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | extra_flags, 0600);
  if (descriptor < 0) return false;
  const bool written = write_without_signals(descriptor, text);
  close(descriptor);
  return written;
}

std::string numbered(std::filesystem::path path, unsigned number) {
  return path.replace_extension(formatted(".{}{}", number, path.extension().string()));
}

}  // namespace

const Options& options() {
  static const Options chosen{switched_on(contract::sync_variable), switched_on(contract::prefer_source_variable),
                              switched_on(contract::every_launch_variable)};
  return chosen;
}

std::string application_name() {
  // Not argv[0], which some programs overwrite with their arguments.
  std::error_code error;
  const std::string name = std::filesystem::read_symlink("/proc/self/exe", error).filename();
  return name.empty() ? "application" : name;
}

void tell_user(std::string_view message) { write_without_signals(STDERR_FILENO, formatted("clrecord: {}\n", message)); }

bool started_by_record() { return !variable(contract::run_variable).empty(); }

void mark_run(const char* marker) { append_to_run_file(marker, ""); }

std::unique_ptr<Writer> start_output_file() {
  std::string wanted = variable(contract::file_variable);
  if (wanted.empty()) wanted = application_name() + ".cltrace";
  const bool first_of_run = append_to_run_file(contract::first_marker, "", O_EXCL);
  if (first_of_run && access(wanted.c_str(), F_OK) == 0) {
    if (const std::optional<File> old = File::open_to_update(wanted)) unlink(wanted.c_str());
  }
  // Killed at any moment, the process leaves either no file or one that opens.
  FileHeader header;
  header.checksum = header_checksum(header);
  std::optional<File> file = File::claim_with(wanted, raw_bytes(header));
  for (unsigned number = 1; !file; ++number) file = File::claim_with(numbered(wanted, number), raw_bytes(header));
  if (!started_by_record() && file->path() != wanted) {
    tell_user(formatted("{} exists, so this process is recorded to {}", wanted, file->path()));
  }
  const std::string path = file->path();
  try {
    auto writer = std::make_unique<Writer>(std::move(*file));
    append_to_run_file(contract::trace_list, path + '\0');
    return writer;
  } catch (const Error&) {
    // It holds no record, and may not even have a header.
    unlink(path.c_str());
    throw;
  }
}

}  // namespace clr::layer
