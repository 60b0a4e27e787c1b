#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "replay/os/scratch.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/sandbox/policy.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t most_cached_bytes = uint64_t{2} << 30;
constexpr std::chrono::hours longest_unused{30 * 24};
constexpr std::chrono::hours between_sweeps{1};

std::string caches_folder() {
  const std::string chosen = environment_variable("XDG_CACHE_HOME");
  if (chosen.starts_with('/')) return chosen + "/clreplay";
  const std::string home = environment_variable("HOME");
  return home.starts_with('/') ? home + "/.cache/clreplay" : "";
}

os::Handle locked_folder(const std::string& path, int how) {
  os::Handle folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const bool is_usable = folder.native() >= 0 && (flock(folder.native(), how | LOCK_NB) == 0 || errno != EWOULDBLOCK);
  return is_usable ? std::move(folder) : os::Handle();
}

uint64_t bytes_below(const std::filesystem::path& folder) {
  uint64_t total = 0;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (struct stat status{}; lstat(entry->path().c_str(), &status) == 0)
      total += static_cast<uint64_t>(status.st_blocks) * 512;
  }
  return total;
}

/// Keeps the most recently used.
void sweep_caches(const std::filesystem::path& folder) {
  using Time = std::filesystem::file_time_type;
  const Time now = Time::clock::now();
  const std::filesystem::path stamp = folder / "swept";
  std::error_code error;
  if (const Time last = last_write_time(stamp, error); !error && last <= now && now - last < between_sweeps) return;
  { const os::Handle made(open(stamp.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)); }
  last_write_time(stamp, now, error);
  std::vector<std::pair<Time, std::string>> caches;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code gone; entry->is_directory(gone))
      caches.emplace_back(entry->last_write_time(gone), entry->path());
  }
  std::sort(caches.rbegin(), caches.rend());
  uint64_t total = 0;
  for (const auto& [used, path] : caches) {
    const bool is_recent = used > now - longest_unused;
    if (is_recent) total += bytes_below(path);
    if (is_recent && total <= most_cached_bytes) continue;
    if (const os::Handle unused = locked_folder(path, LOCK_EX); unused.native() >= 0) remove_tree(path);
  }
}

}  // namespace

// From what the file system says, since a sender chooses the content, and could choose that of another trace.
std::string file_identity(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return formatted("{:x}-{:x}-{:x}-{:x}.{:x}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
}

DriverCache::DriverCache(const std::string& name) {
  const std::string folder = caches_folder();
  if (folder.empty() || name.empty()) return;
  std::error_code unwritable;
  std::filesystem::create_directories(std::filesystem::path(folder).parent_path(), unwritable);
  const std::string path = folder + "/" + name;
  mkdir(folder.c_str(), 0700);
  const bool is_new = mkdir(path.c_str(), 0700) == 0;
  lock_ = locked_folder(path, LOCK_SH);
  struct stat status {};
  if (fstat(lock_.native(), &status) != 0 || status.st_uid != geteuid() || status.st_nlink == 0 ||
      futimens(lock_.native(), nullptr) != 0 || is_nearly_full(path))
    return;
  path_ = path;
  if (is_new) sweep_caches(folder);
}

void redirect_caches(const std::string& folder, const Grants& grants, Environment& environment) {
  const auto is_kept = [&](const char* name) {
    const std::string value = environment_variable(name);
    return !value.empty() && is_granted(grants, Right::write, value);
  };
  for (const char* name : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"}) {
    if (!is_kept(name)) environment[name] = folder;
  }
  // Without these, their drivers go by XDG_CACHE_HOME.
  for (const char* name :
       {"MESA_SHADER_CACHE_DIR", "MESA_GLSL_CACHE_DIR", "NEO_CACHE_DIR", "cl_cache_dir", "AMD_COMGR_CACHE_DIR"}) {
    if (!is_kept(name)) environment[name] = std::nullopt;
  }
}

}  // namespace clr
