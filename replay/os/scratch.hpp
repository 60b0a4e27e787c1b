#pragma once

#include <string>
#include <system_error>

#include "trace/os/file.hpp"

namespace clr {

std::string usual_scratch_place();
/// The usual place or, if that is full or cannot be written, one that will do.
std::string scratch_place_with_room();
/// Whether the file system has too little left for a compiler's files.
bool is_nearly_full(const std::string& path);
std::error_code why_unwritable(const std::string& folder);
/// Makes a new folder for its owner alone, and puts its name in place of the "XXXXXX" that the path ends in.
std::error_code make_unique_folder(std::string& path);
/// Gives a file the permissions that any other program's new file would have. It fails in silence.
void give_usual_permissions(const std::string& path);
/// Also the folders in it that were made without permissions. It fails in silence.
void remove_tree(const std::string& path);

/// A private temporary folder, removed with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& place = usual_scratch_place());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path_); }

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

/// A file that appears under its name whole, or not at all. Of two that race for a name, the later one stays.
class PendingFile {
 public:
  explicit PendingFile(std::string path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  File create();
  /// Where it is between create() and commit().
  const std::string& draft_path() const { return draft_; }
  void commit();

 private:
  void require_replaceable() const;

  std::string path_;
  std::string draft_;
};

/// Throws if writing `output` would destroy `input`.
void refuse_to_overwrite(const std::string& input, const std::string& output);

}  // namespace clr
