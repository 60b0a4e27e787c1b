#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "replay/os/process.hpp"
#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int first_spare_descriptor = 100;
/// For a child that cannot be waited for, which must not pass for a success.
constexpr int unknown_status = 255;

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
  for (const std::string& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

os::Handle moved_aside(const os::Handle& handle) {
  return os::Handle(fcntl(handle.native(), F_DUPFD_CLOEXEC, first_spare_descriptor));
}

/// While SIGCHLD is ignored, the system drops the status of each child that ends. Returns whether this process was
/// started so.
bool stop_ignoring_children() {
  static const bool was_ignoring = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return was_ignoring;
}

volatile std::sig_atomic_t application = 0;
volatile std::sig_atomic_t early_signal = 0;

void pass_on(int signal, siginfo_t* details, void*) {
  if (application == 0) {
    early_signal = signal;
    return;
  }
  // The terminal signals the whole foreground group, so the application has had those.
  if (details->si_code != SI_KERNEL && details->si_pid != application) kill(application, signal);
}

}  // namespace

Killed Exit::how_killed() const {
  // A shell passes a signal on as 128 plus its number.
  const int signal = killed_by != 0 ? killed_by : code - 128;
  if (signal <= 0 || signal >= SIGRTMIN) return Killed::no;
  return signal == SIGINT ? Killed::by_ctrl_c : signal == SIGXFSZ ? Killed::by_file_size_limit : Killed::otherwise;
}

std::string Exit::text() const {
  if (killed_by == 0) return formatted("exited with status {}", code);
  const char* abbreviation = sigabbrev_np(killed_by);
  return formatted("was killed by SIG{} ({})", abbreviation != nullptr ? abbreviation : "?", strsignal(killed_by));
}

Process::Process(const Launching& launching) : helper_(launching.helper) {
  const std::vector<std::string> environment = environment_with(launching.environment);
  const std::vector<char*> variables = pointers_to(environment);
  const std::vector<char*> arguments = pointers_to(launching.arguments);
  std::vector<const os::Handle*> given{launching.input, launching.output, launching.errors};
  given.insert(given.end(), launching.passed.begin(), launching.passed.end());
  // Moved aside, so that putting one in place cannot close another.
  std::map<int, os::Handle> passed;
  for (size_t number = 0; number < given.size(); ++number) {
    if (given[number] != nullptr) passed.emplace(number, moved_aside(*given[number]));
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(formatted("cannot make a pipe: {}", std::strerror(errno)));
  const os::Handle failure(ends[0]);
  os::Handle report = moved_aside(os::Handle(ends[1]));

  const bool was_ignoring_children = stop_ignoring_children();
  id_ = fork();
  if (id_ == 0) {
    // An application inherits what it would have without us. A helper's driver waits for its compiler.
    if (was_ignoring_children && !helper_) std::signal(SIGCHLD, SIG_IGN);
    // Whatever this process inherited, a log or a connection, is none of a helper's business.
    if (helper_) close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    for (const auto& [number, descriptor] : passed) dup2(descriptor.native(), number);
    if (helper_) {
      const rlimit no_core{0, 0};
      setrlimit(RLIMIT_CORE, &no_core);
      setpgid(0, 0);
      // In the background, an ssh that asked the terminal for a password would be stopped for ever.
      ioctl(open("/dev/tty", O_RDONLY | O_CLOEXEC), TIOCNOTTY);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    if (launching.folder.empty() || chdir(launching.folder.c_str()) == 0)
      execvpe(arguments[0], arguments.data(), variables.data());
    const int error = errno;
    _exit(write(report.native(), &error, sizeof error) < 0 ? 126 : 127);
  }
  int error = id_ < 0 ? errno : 0;
  report = os::Handle();
  while (id_ > 0 && read(failure.native(), &error, sizeof error) < 0 && errno == EINTR) continue;
  if (error == 0) return;
  if (id_ > 0) wait();
  throw Error(formatted("cannot run {}: {}", launching.arguments[0], std::strerror(error)));
}

std::optional<Exit> Process::reap(int flags) {
  while (!exit_) {
    int status = 0;
    const pid_t ended = waitpid(id_, &status, flags);
    if (ended == 0) break;
    if (ended < 0 && errno == EINTR) continue;
    exit_ = WIFSIGNALED(status) ? Exit{0, WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
    if (ended < 0) exit_->code = unknown_status;
    if (helper_) ::kill(-id_, SIGKILL);
  }
  return exit_;
}

Exit Process::wait() { return reap(0).value_or(Exit()); }

std::optional<Exit> Process::poll(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!reap(WNOHANG) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return exit_;
}

void Process::kill(std::chrono::milliseconds grace) {
  if (!exit_ && grace.count() > 0 && ::kill(id_, SIGTERM) == 0) poll(grace);
  if (exit_) return;
  // A driver may have started a compiler or a linker.
  if (helper_) ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  wait();
}

Exit run_application(const Launching& launching) {
  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  std::map<int, struct sigaction> before;
  const std::shared_ptr<void> restore_at_end(nullptr, [&](void*) {
    for (const auto& [signal, old] : before) sigaction(signal, &old, nullptr);
    application = 0;
  });
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaction(signal, nullptr, &before[signal]);
    // One that is ignored stays so, for the application to inherit.
    if (before[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  Process process(launching);
  application = process.id();
  if (early_signal != 0) kill(application, early_signal);
  return process.wait();
}

void become_program(const std::vector<std::string>& arguments) {
  execv(arguments[0].c_str(), pointers_to(arguments).data());
  throw Error(formatted("cannot run {}: {}", arguments[0], std::strerror(errno)));
}

std::map<int, int> running_processes() {
  std::map<int, int> parents;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::optional<uint64_t> id = whole_number(entry.path().filename().string());
    std::string line;
    if (!id || !std::getline(std::ifstream(entry.path() / "stat"), line, '\0')) continue;
    // The state and the parent follow the name, which is in brackets and may hold anything.
    const std::vector<std::string> fields = split(std::string_view(line).substr(line.rfind(')') + 1), ' ');
    if (fields.size() > 1 && fields[0] != "Z")
      parents[static_cast<int>(*id)] = static_cast<int>(whole_number(fields[1]).value_or(0));
  }
  return parents;
}

std::string own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string find_program(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    if (std::string path = folder + "/" + name; access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace clr
