#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clr {

enum class Right : char {
  list = 'l',    ///< The names in a folder, and no content.
  read = 'r',    ///< And run.
  write = 'w',   ///< And read, but not run.
  device = 'd',  ///< Read, write and control.
};

/// A file, or a folder with all that is below it. One that does not exist grants nothing.
struct Grant {
  Right right = Right::read;
  std::string path;
};
using Grants = std::vector<Grant>;

/// Into its scratch folder, which tells a process to confine itself, and how.
void write_grants(const std::string& scratch, const Grants& grants);
/// If the scratch folder holds grants, confines this process for good, as far as the system can: its files, its system
/// calls and its privileges. It has to have one thread. Throws Error.
void confine_if_asked(const std::string& scratch);

/// For good, for this process and what it starts: the processor's time, and memory. Throws Error.
void limit_resources(uint64_t seconds, uint64_t bytes);

/// Why system calls cannot be filtered here; empty if they can.
std::string why_no_call_filter();
/// For good, for this process and its children: only the calls that compiling and computing need. Throws Error.
void restrict_system_calls();

}  // namespace clr
