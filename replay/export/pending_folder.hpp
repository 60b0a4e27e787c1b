#pragma once

#include <filesystem>
#include <vector>

namespace clr::repro {

/// A new or empty folder whose content appears whole, or not at all.
class PendingFolder {
 public:
  /// Throws Error if anything is there already.
  explicit PendingFolder(const std::string& path);
  PendingFolder(const PendingFolder&) = delete;
  PendingFolder& operator=(const PendingFolder&) = delete;
  ~PendingFolder() { clean_up(); }

  /// Where to write until commit(). It is absolute.
  const std::string& path() const { return pending_; }
  void commit();

 private:
  void clean_up();

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> made_;  ///< The folders on the way that were not there, the deepest first.
  std::string pending_;
};

}  // namespace clr::repro
