#pragma once

#include <string>

#include "trace/file.hpp"

namespace clr {

/// A private temporary folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

/// A file that appears under its name whole, or not at all.
class PendingFile {
 public:
  explicit PendingFile(std::string path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  File create() const;
  void commit();

 private:
  std::string path_;
  std::string temporary_;
};

/// Throws if writing `output` would destroy `input`.
void refuse_to_overwrite(const std::string& input, const std::string& output);

}  // namespace clr
