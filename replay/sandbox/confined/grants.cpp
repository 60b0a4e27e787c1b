#include "replay/sandbox/confined/grants.hpp"

#include <filesystem>

#include "trace/error.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {

void write_grants(const std::string& scratch, const Grants& grants) {
  std::string text;
  for (const Grant& grant : grants) text += static_cast<char>(grant.right) + grant.path + '\0';
  write_whole_file(scratch + std::string(grants_file), text);
}

bool read_grants(const std::string& scratch, Grants& grants) {
  const std::string path = scratch + std::string(grants_file);
  if (!std::filesystem::exists(path)) return false;
  const std::optional<std::string> text = read_whole_file(path);
  if (!text) throw Error("cannot read " + path);
  for (const std::string& entry : split(*text, '\0')) grants.push_back({static_cast<Right>(entry[0]), entry.substr(1)});
  return true;
}

}  // namespace clr
