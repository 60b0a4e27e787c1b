#include <pwd.h>
#include <unistd.h>

#include <filesystem>

#include "replay/os/console.hpp"
#include "replay/sandbox/policy.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

namespace fs = std::filesystem;
using Patterns = std::initializer_list<const char*>;

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

bool fits_any(const std::string& name, const Patterns& patterns) {
  return std::ranges::any_of(patterns, [&](const char* each) { return os::fits_wildcards(each, name); });
}

std::vector<fs::path> entries_of(const fs::path& folder, const Patterns& patterns) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (fits_any(entry->path().filename(), patterns)) found.push_back(entry->path());
  }
  return found;
}

/// The home, and the folders that keep the same secrets wherever they are.
const std::vector<fs::path>& private_folders() {
  static const std::vector<fs::path> folders = [] {
    const passwd* account = getpwuid(geteuid());
    const std::string home = environment_variable("HOME");
    std::vector<fs::path> all;
    for (const std::string& each :
         {home, home + "/.local/share", home + "/.config", home + "/.cache",
          std::string(account != nullptr ? account->pw_dir : ""), environment_variable("XDG_DATA_HOME"),
          environment_variable("XDG_CONFIG_HOME"), environment_variable("XDG_CACHE_HOME")}) {
      std::error_code absent;
      // A container's user often has the root as a home.
      if (const fs::path real = fs::canonical(each, absent); !absent && real.has_relative_path()) all.push_back(real);
    }
    return all;
  }();
  return folders;
}

bool holds_private_folder(const fs::path& folder) {
  return std::ranges::any_of(private_folders(), [&](const fs::path& each) { return lies_in(each, folder); });
}

/// Landlock can only add, so a folder that holds a private one is granted entry by entry.
void grant_around_home(const fs::path& path, Grants& grants) {
  std::error_code absent;
  const fs::path real = fs::canonical(path, absent);
  if (absent || std::ranges::count(private_folders(), real) > 0 || is_granted(grants, Right::read, real)) return;
  if (!holds_private_folder(real)) return grants.push_back({Right::read, real});
  for (const fs::path& entry : entries_of(real, {"*"})) {
    if (!is_symlink(entry, absent)) grant_around_home(entry, grants);
  }
}

void grant_entries(const fs::path& folder, const Patterns& patterns, Grants& grants) {
  for (const fs::path& entry : entries_of(folder, patterns)) grant_around_home(entry, grants);
}

void grant_libraries_in(const fs::path& folder, Grants& grants) {
  if (!is_granted(grants, Right::read, folder)) grant_entries(folder, {"*.so", "*.so.*"}, grants);
}

}  // namespace

bool is_granted(const Grants& grants, Right right, const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return !error && std::ranges::any_of(
                       grants, [&](const Grant& grant) { return grant.right == right && lies_in(real, grant.path); });
}

Grants system_grants() {
  Grants grants;
  for (const char* folder :
       {"/usr", "/lib", "/lib64", "/bin", "/sbin", "/opt", "/nix/store", "/gnu/store", "/run/opengl-driver"})
    grant_around_home(folder, grants);
  // The rest of /etc holds keys, which root could read.
  const Patterns harmless = {"ld.so.*", "OpenCL", "*-release", "debian_version", "localtime", "clang*", "drirc",
                             "nvidia",  "amd",    "ati"};
  grant_entries("/etc", harmless, grants);
  for (const std::string& folder : split(environment_variable("LD_LIBRARY_PATH"), ':'))
    grant_libraries_in(folder, grants);
  for (const char* name : {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"})
    grants.push_back({Right::device, name});
  grants.push_back({Right::read, "/proc/self"});
  for (Grant& grant : users_grants()) grants.push_back(std::move(grant));
  return grants;
}

void grant_installation_of(const std::string& file, Grants& grants) {
  std::error_code absent;
  const fs::path real = fs::canonical(file, absent);
  if (absent) return;
  const fs::path folder = real.parent_path();
  if (holds_private_folder(folder)) {
    grant_around_home(real, grants);
    return grant_libraries_in(folder, grants);
  }
  grant_around_home(folder, grants);
  // PREFIX/lib, or a folder or two further down.
  fs::path part = folder;
  for (int depth = 0; depth < 3 && !fits_any(part.filename(), {"lib", "lib64", "bin"}); ++depth)
    part = part.parent_path();
  if (!fits_any(part.filename(), {"lib", "lib64", "bin"})) return;
  const fs::path prefix = part.parent_path();
  // Below the home itself, or ~/.local, these hold the user's own programs.
  if (!holds_private_folder(prefix))
    grant_entries(prefix, {"lib", "lib64", "libexec", "bin", "include", "*-linux-gnu"}, grants);
  grant_entries(prefix / "share", {"pocl", "clc", "clang", "drirc.d", "libdrm", "hwloc", "oclgrind"}, grants);
}

Grants driver_grants(const Driver& driver) {
  Grants grants = system_grants();
  grant_installation_of(driver.file.empty() ? driver.library : driver.file, grants);
  for (const std::string& library : driver.loaded) grant_around_home(library, grants);
  grants.push_back({Right::read, "/sys"});
  // Not the folders of other processes, whose command lines may hold secrets.
  for (const char* name : {"cpuinfo", "meminfo", "stat", "sys", "driver", "devices", "misc", "modules", "filesystems",
                           "version", "loadavg", "uptime", "vmstat", "zoneinfo", "cgroups"})
    grants.push_back({Right::read, std::string("/proc/") + name});
  // NVIDIA's driver names its threads there, and does not start if it cannot.
  grants.push_back({Right::write, "/proc/self/task"});
  grants.push_back({Right::list, "/dev"});
  for (const fs::path& device :
       entries_of("/dev", {"nvidia[0-9]*", "nvidiactl", "nvidia-uvm", "nvidia-caps", "kfd", "accel", "dxg",
                           "mali[0-9]*", "kgsl-3d*", "galcore", "dma_heap", "nvmap", "nvgpu", "nvhost-*"}))
    grants.push_back({Right::device, device});
  // The other nodes there control the screen.
  for (const fs::path& device : entries_of("/dev/dri", {"renderD*"})) grants.push_back({Right::device, device});
  return grants;
}

void fit_environment(const Grants& grants, Environment& environment) {
  remove_secrets(environment);
  // A driver takes the first linker that it finds there, whether or not it may run it.
  std::vector<std::string> folders = split(environment_variable("PATH"), ':');
  std::erase_if(folders, [&](const std::string& folder) { return !is_granted(grants, Right::read, folder); });
  environment["PATH"] = folders.empty() ? "/usr/bin:/bin" : joined(folders, ":");
}

}  // namespace clr
