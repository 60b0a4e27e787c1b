#include "replay/icd/drivers.hpp"

#include <algorithm>
#include <filesystem>

#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> find_oclgrind() {
  std::error_code absent;
  std::vector<fs::path> prefixes{"/usr", "/usr/local"};
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    const fs::path launcher = fs::canonical(fs::path(folder) / "oclgrind", absent);
    if (!absent) prefixes.insert(prefixes.begin(), launcher.parent_path().parent_path());
  }
  for (const fs::path& prefix : prefixes) {
    for (const char* folder : {"lib/oclgrind", "lib", "lib64"}) {
      if (const fs::path library = prefix / folder / "liboclgrind-rt-icd.so"; fs::exists(library, absent))
        return library;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Driver::is_named(std::string_view implementation) const {
  return contains(lower_case(fs::path(library).filename().string()), implementation);
}

std::vector<Driver> drivers_at(const std::string& path) {
  std::error_code error;
  std::vector<std::string> files{path};
  if (fs::is_directory(path, error)) {
    files.clear();
    for (const auto& entry : fs::directory_iterator(path, error)) {
      if (entry.path().extension() == ".icd") files.push_back(entry.path());
    }
    std::ranges::sort(files);
  }
  std::vector<Driver> drivers;
  for (const std::string& file : files) {
    std::string library = file;
    if (file.ends_with(".icd")) library = trimmed(read_whole_file(file).value_or(""));
    if (contains(library, "/") || (library == file && fs::exists(file, error))) library = fs::absolute(library);
    if (!library.empty()) drivers.push_back({library, {}});
  }
  return drivers;
}

std::vector<Driver> installed_drivers() {
  std::string folder = environment_variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  std::string chosen = environment_variable("OCL_ICD_VENDORS");
  std::error_code error;
  if (chosen.ends_with(".icd") && !contains(chosen, "/") && fs::exists(fs::path(folder) / chosen, error))
    chosen = fs::path(folder) / chosen;
  std::vector<std::string> places = split(environment_variable("OCL_ICD_FILENAMES"), ':');
  if (!chosen.empty() || fs::is_directory(folder, error)) places.push_back(chosen.empty() ? folder : chosen);

  std::vector<Driver> drivers;
  for (const std::string& place : places) {
    for (Driver& driver : drivers_at(place)) {
      if (std::ranges::count(drivers, driver.library, &Driver::library) == 0) drivers.push_back(std::move(driver));
    }
  }
  if (std::ranges::any_of(drivers, [](const Driver& each) { return each.is_named("oclgrind"); })) return drivers;
  if (const auto oclgrind = find_oclgrind()) drivers.push_back({*oclgrind, {}});
  return drivers;
}

}  // namespace clr
