#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clr {

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept { std::swap(number_, other.number_); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  int get() const { return number_; }

 private:
  int number_ = -1;
};

/// Changes to the environment. Nothing as a value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Launching {
  std::vector<std::string> arguments;
  Environment environment;
  /// By the number that the child sees.
  std::map<int, int> descriptors;
  /// A helper dies with this process, takes its children along, leaves no core file, and does not hear Ctrl-C.
  bool helper = false;
};

struct Exit {
  int code = 0;
  int signal = 0;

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
  ~Process();

  int id() const { return id_; }
  Exit wait();
  std::optional<Exit> poll();
  void kill();

 private:
  std::optional<Exit> reap(int flags);

  int id_ = 0;
  bool helper_;
  std::optional<Exit> exit_;
};

/// Empty if it is unset.
std::string environment_variable(const char* name);
/// A path in the installed tree, which is found from where this executable is.
std::string installed_path(std::string_view relative);

/// The path of a program in PATH; empty if it is not there.
std::string find_program(const std::string& name);

}  // namespace clr
