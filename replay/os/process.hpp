#pragma once

#include <map>
#include <optional>

#include "replay/os/handle.hpp"
#include "replay/os/this_process.hpp"

namespace clr {

/// Changes to the environment. Nothing as a value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Launching {
  std::vector<std::string> arguments;
  Environment environment;
  /// Null for this process's own.
  const os::Handle* input = nullptr;
  const os::Handle* output = nullptr;
  const os::Handle* errors = nullptr;
  std::vector<const os::Handle*> passed;
  /// A helper dies with this process, takes its children along, leaves no core file, and has no terminal.
  bool helper = false;
  std::string folder;    ///< Empty for this process's own.
  std::string injected;  ///< A library that it has to load first, on a system that has no variable for that.
};

enum class Killed : uint8_t { no, by_ctrl_c, by_file_size_limit, otherwise };

struct Exit {
  int code = 0;
  int killed_by = 0;  ///< The system's number for what ended it by force; zero if it exited.

  bool succeeded() const { return code == 0 && killed_by == 0; }
  /// It, or the program that it ran, if it is a shell that passes that on.
  Killed how_killed() const;

  /// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
  std::string text() const;
};

/// A child, killed when this object goes if it has not ended.
class Process {
 public:
  /// Throws if the program cannot be started.
  explicit Process(const Launching& launching);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { kill(); }

  int id() const { return id_; }
  Exit wait();
  /// Nothing if it is still running after that time.
  std::optional<Exit> poll(std::chrono::milliseconds patience = {});
  /// With time to spare, it is first asked to end.
  void kill(std::chrono::milliseconds grace = {});

 private:
  std::optional<Exit> reap(int flags);

  int id_ = 0;
  bool helper_;
  /// On a system that has handles for them.
  os::Handle handle_;
  os::Handle group_;
  std::optional<Exit> exit_;
};

/// Runs a program of the user's, passing on the interrupts that are sent to this process.
Exit run_application(const Launching& launching);
/// This process ends as that program does. Throws Error if it cannot be started.
[[noreturn]] void become_program(const std::vector<std::string>& arguments);

/// Every running process, with its parent.
std::map<int, int> running_processes();

std::string own_executable();
/// A path in the installed tree, which is found from where this executable is.
std::string installed_path(std::string_view relative);
/// The path of a program in PATH; empty if it is not there.
std::string find_program(const std::string& name);

}  // namespace clr
