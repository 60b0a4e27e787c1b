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

}  // namespace clr::os
