#include <sys/utsname.h>

#include "trace/build_options.hpp"
#include "trace/os/file.hpp"
#include "trace/os/system.hpp"
#include "trace/text.hpp"

namespace clr::os {

std::string system_name() {
  std::string name;
  for (const std::string& line : split(read_whole_file("/etc/os-release").value_or(""), '\n')) {
    if (line.starts_with("PRETTY_NAME=")) name = unquoted(line.substr(line.find('=') + 1)) + ", ";
  }
  utsname kernel{};
  uname(&kernel);
  return name + kernel.sysname + " " + kernel.release + " " + kernel.machine;
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool has_drive_letters() { return false; }
std::string name_as_utf8(std::string_view name) { return std::string(name); }
bool can_name_file(std::string_view) { return true; }

}  // namespace clr::os
