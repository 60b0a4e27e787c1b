#include "replay/icd/drivers.hpp"

#include <algorithm>
#include <filesystem>

#include "replay/os/installed.hpp"
#include "replay/text/users_text.hpp"
#include "trace/descriptions.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {

namespace fs = std::filesystem;

bool is_icd_file(const std::string& path) { return lower_case(path).ends_with(".icd"); }

bool Driver::is_named(std::string_view implementation) const {
  return contains(lower_case(fs::path(library).filename().string()), implementation);
}

bool are_twins(const Target& first, const Target& second) {
  const std::string& one = first.driver.file;
  const std::string& other = second.driver.file;
  return same_driver_and_device(first.device, second.device) && !one.empty() && !other.empty() && one != other;
}

std::vector<Driver> drivers_at(const std::string& path) {
  std::error_code error;
  std::vector<std::string> files{path};
  if (fs::is_directory(path, error)) {
    files.clear();
    for (const auto& entry : fs::directory_iterator(path, error)) {
      if (is_icd_file(entry.path().string())) files.push_back(entry.path().generic_string());
    }
    std::ranges::sort(files);
  }
  std::vector<Driver> drivers;
  for (const std::string& file : files) {
    std::string library = file;
    try {
      if (is_icd_file(file)) library = trimmed(users_text(read_whole_file(file).value_or(""), "it"));
    } catch (const Error& flaw) {
      drivers.push_back({.library = file, .flaw = flaw.what()});
      continue;
    }
    if (fs::path(library).has_parent_path() || (library == file && fs::exists(file, error)))
      library = fs::absolute(library).generic_string();
    if (!library.empty()) drivers.push_back({library, {}});
  }
  return drivers;
}

std::vector<Driver> installed_drivers() {
  std::vector<Driver> drivers;
  for (const std::string& place : os::driver_places()) {
    for (Driver& driver : drivers_at(place)) {
      if (std::ranges::count(drivers, driver.library, &Driver::library) == 0) drivers.push_back(std::move(driver));
    }
  }
  if (std::ranges::any_of(drivers, [](const Driver& each) { return each.is_named("oclgrind"); })) return drivers;
  if (const auto oclgrind = os::find_oclgrind()) drivers.push_back({*oclgrind, {}});
  return drivers;
}

}  // namespace clr
