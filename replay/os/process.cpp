#include "replay/os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int first_spare_descriptor = 100;

std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) all.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) all.push_back(name + "=" + *value);
  }
  return all;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Descriptor moved_aside(int descriptor) {
  return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, first_spare_descriptor));
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Exit::text() const {
  if (signal == 0) return formatted("exited with status {}", code);
  const char* abbreviation = sigabbrev_np(signal);
  return formatted("was killed by SIG{} ({})", abbreviation != nullptr ? abbreviation : "?", strsignal(signal));
}

Process::Process(const Launching& launching) : helper_(launching.helper) {
  const std::vector<std::string> environment = environment_with(launching.environment);
  const std::vector<char*> variables = pointers_to(environment);
  const std::vector<char*> arguments = pointers_to(launching.arguments);
  // Moved aside, so that putting one in place cannot close another.
  std::map<int, Descriptor> passed;
  for (const auto& [number, descriptor] : launching.descriptors) passed.emplace(number, moved_aside(descriptor));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(formatted("cannot make a pipe: {}", std::strerror(errno)));
  const Descriptor failure(ends[0]);
  Descriptor report = moved_aside(Descriptor(ends[1]).get());

  id_ = fork();
  if (id_ == 0) {
    // Whatever this process inherited, a log or a connection, is none of a helper's business.
    if (helper_) close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    for (const auto& [number, descriptor] : passed) dup2(descriptor.get(), number);
    if (helper_) {
      const rlimit no_core{0, 0};
      setrlimit(RLIMIT_CORE, &no_core);
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    execvpe(arguments[0], arguments.data(), variables.data());
    const int error = errno;
    _exit(write(report.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = id_ < 0 ? errno : 0;
  { const Descriptor closed = std::move(report); }
  while (id_ > 0 && read(failure.get(), &error, sizeof error) < 0 && errno == EINTR) continue;
  if (error == 0) return;
  if (id_ > 0) wait();
  throw Error(formatted("cannot run {}: {}", launching.arguments[0], std::strerror(error)));
}

Process::~Process() {
  if (!exit_) kill();
}

std::optional<Exit> Process::reap(int flags) {
  while (!exit_) {
    int status = 0;
    const pid_t ended = waitpid(id_, &status, flags);
    if (ended == 0) break;
    if (ended < 0 && errno == EINTR) continue;
    exit_ = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
    if (helper_) ::kill(-id_, SIGKILL);
  }
  return exit_;
}

Exit Process::wait() { return reap(0).value_or(Exit()); }
std::optional<Exit> Process::poll() { return reap(WNOHANG); }

void Process::kill() {
  if (exit_) return;
  // A driver may have started a compiler or a linker.
  if (helper_) ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  wait();
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string installed_path(std::string_view relative) {
  const std::filesystem::path path =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
  if (!std::filesystem::exists(path))
    throw Error(formatted("{} is missing: clreplay is not installed whole", path.string()));
  return path;
}

std::string find_program(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    if (std::string path = folder + "/" + name; access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace clr
