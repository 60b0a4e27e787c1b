#include "replay/os/process.hpp"

#include <filesystem>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

std::string installed_path(std::string_view relative) {
  const std::filesystem::path path = std::filesystem::path(own_executable()).parent_path().parent_path() / relative;
  if (!std::filesystem::exists(path))
    throw Error(formatted("{} is missing: clreplay is not installed whole", path.string()));
  return path.generic_string();
}

}  // namespace clr
