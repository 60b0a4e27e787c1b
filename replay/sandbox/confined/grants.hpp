#pragma once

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

/// The file in its scratch folder that tells a process to confine itself, and how.
inline constexpr std::string_view grants_file = "/grants";
void write_grants(const std::string& scratch, const Grants& grants);
/// Throws Error unless the file is absent, in which case it returns false.
bool read_grants(const std::string& scratch, Grants& grants);

}  // namespace clr
