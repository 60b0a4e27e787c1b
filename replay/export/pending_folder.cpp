#include "replay/export/pending_folder.hpp"

#include <cstring>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr::repro {

PendingFolder::PendingFolder(const std::string& path) : folder_(std::filesystem::absolute(path)) {
  std::error_code error;
  if (exists(folder_, error) && !is_directory(folder_, error)) throw Error(formatted("{} is not a folder", path));
  if (exists(folder_, error) && !is_empty(folder_, error) && !error)
    throw Error(formatted("{} is not empty; choose a new folder, or empty this one first", path));
  for (auto each = folder_; each.has_relative_path() && !exists(symlink_status(each, error)); each = each.parent_path())
    made_.push_back(each);
  create_directories(folder_, error);
  std::string pending = error ? "" : canonical(folder_, error) / ".part-XXXXXX";
  if (error || mkdtemp(pending.data()) == nullptr) {
    const std::string reason = error ? error.message() : std::strerror(errno);
    clean_up();
    throw Error(formatted("cannot write in {}: {}", path, reason));
  }
  pending_ = pending;
}

void PendingFolder::clean_up() {
  std::error_code not_empty;
  std::filesystem::remove_all(pending_, not_empty);
  for (const std::filesystem::path& folder : made_) {
    if (is_directory(folder, not_empty)) remove(folder, not_empty);
  }
}

void PendingFolder::commit() {
  const std::vector<std::filesystem::path> entries{std::filesystem::directory_iterator(pending_), {}};
  for (const std::filesystem::path& entry : entries) rename(entry, folder_ / entry.filename());
  made_.clear();
}

}  // namespace clr::repro
