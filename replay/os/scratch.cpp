#include "replay/os/scratch.hpp"

#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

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

void remove_tree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (!error) return;
  open_folders_up(path);
  std::filesystem::remove_all(path, error);
}

ScratchFolder::ScratchFolder(const std::string& place)
    : path_(std::filesystem::absolute(std::filesystem::path(place) / scratch_pattern)
                .lexically_normal()
                .generic_string()) {
  if (const std::error_code error = make_unique_folder(path_))
    throw Error(
        formatted("cannot make a scratch folder in {}: {} (TMPDIR chooses another place)", place, error.message()));
}

PendingFile::PendingFile(std::string path) : path_(std::move(path)) {
  require_replaceable();
  const std::string folder = std::filesystem::absolute(path_).parent_path().generic_string();
  if (const std::error_code error = why_unwritable(folder)) fail_to_write(path_, error.message());
}

PendingFile::~PendingFile() { remove_file(draft_); }

void PendingFile::require_replaceable() const {
  std::error_code unknown;
  if (!std::filesystem::exists(path_, unknown)) return;
  if (!std::filesystem::is_regular_file(path_, unknown)) fail_to_write(path_, "it is not a regular file");
  if (std::ifstream(path_).is_open() && File::open_to_read(path_).is_being_written())
    fail_to_write(path_, "another process is recording to it");
}

File PendingFile::create() {
  remove_file(draft_);
  return File::draft_of(path_, draft_);
}

void PendingFile::commit() {
  const std::string folder = std::filesystem::path(path_).parent_path().filename().string();
  const bool is_in_scratch = folder.size() == scratch_pattern.size() && folder.starts_with("clreplay-");
  // After a power cut, the name could otherwise be there without the content.
  if (!is_in_scratch) File::open_to_read(draft_).sync();
  require_replaceable();
  std::error_code error;
  // Windows does not replace a file that is open, and a virus scanner opens each new one for a moment.
  for (int attempt = 0; attempt == 0 || (error == std::errc::permission_denied && attempt < 20); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10 * attempt));
    std::filesystem::rename(draft_, path_, error);
  }
  if (error) fail_to_write(path_, formatted("{}; the content is in {}", error.message(), std::exchange(draft_, {})));
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, output, absent))
    throw Error(formatted("{} is the input; choose another name for the output", output));
}

}  // namespace clr
