#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "replay/os/scratch.hpp"
#include "replay/os/this_process.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::string_view scratch_pattern = "clreplay-XXXXXX";

[[noreturn]] void fail_to_write(const std::string& path, std::string_view reason) {
  throw Error(formatted("cannot write {}: {}", path, reason));
}

/// No link is followed.
void open_folders_up(const std::filesystem::path& folder) {
  std::error_code error;
  if (!is_directory(symlink_status(folder, error))) return;
  permissions(folder, std::filesystem::perms::owner_all, error);
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    open_folders_up(entry->path());
}

}  // namespace

std::string usual_scratch_place() {
  const std::string chosen = environment_variable("TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

std::string scratch_place_with_room() {
  for (const std::string& place : std::initializer_list<std::string>{
           usual_scratch_place(), environment_variable("XDG_RUNTIME_DIR"), "/dev/shm", "/tmp", "/var/tmp", "."}) {
    if (access(place.c_str(), W_OK | X_OK) == 0 && !is_nearly_full(place)) return place;
  }
  return usual_scratch_place();
}

std::error_code make_unique_folder(std::string& path) {
  return {mkdtemp(path.data()) != nullptr ? 0 : errno, std::generic_category()};
}

bool is_nearly_full(const std::string& path) {
  constexpr uint64_t least_room = 1U << 20;
  struct statvfs space {};
  if (statvfs(path.c_str(), &space) != 0) return false;
  // Root may use the reserve. Some file systems count no blocks or no files.
  const uint64_t blocks = geteuid() == 0 ? space.f_bfree : space.f_bavail;
  return (space.f_blocks != 0 && blocks * space.f_frsize < least_room) || (space.f_files != 0 && space.f_favail < 8);
}

void remove_tree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (!error) return;
  open_folders_up(path);
  std::filesystem::remove_all(path, error);
}

ScratchFolder::ScratchFolder(const std::string& place)
    : path_(std::filesystem::absolute(std::filesystem::path(place) / scratch_pattern).lexically_normal()) {
  if (const std::error_code error = make_unique_folder(path_))
    throw Error(
        formatted("cannot make a scratch folder in {}: {} (TMPDIR chooses another place)", place, error.message()));
}

PendingFile::PendingFile(std::string path) : path_(std::move(path)) {
  require_replaceable();
  const std::string folder = std::filesystem::absolute(path_).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) fail_to_write(path_, std::strerror(errno));
}

PendingFile::~PendingFile() { unlink(draft_.c_str()); }

void PendingFile::require_replaceable() const {
  std::error_code unknown;
  if (!std::filesystem::exists(path_, unknown)) return;
  if (!std::filesystem::is_regular_file(path_, unknown)) fail_to_write(path_, "it is not a regular file");
  if (access(path_.c_str(), R_OK) == 0 && File::open_to_read(path_).is_being_written())
    fail_to_write(path_, "another process is recording to it");
}

File PendingFile::create() {
  unlink(draft_.c_str());
  return File::draft_of(path_, draft_);
}

void PendingFile::commit() {
  const std::string folder = std::filesystem::path(path_).parent_path().filename();
  const bool is_in_scratch = folder.size() == scratch_pattern.size() && folder.starts_with("clreplay-");
  // After a power cut, the name could otherwise be there without the content.
  if (!is_in_scratch) File::open_to_read(draft_).sync();
  require_replaceable();
  if (rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(path_, std::strerror(errno));
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, output, absent))
    throw Error(formatted("{} is the input; choose another name for the output", output));
}

}  // namespace clr
