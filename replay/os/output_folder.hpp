#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

namespace clr {

/// Files that appear in a folder together, or not at all. Whatever else is in the folder stays.
class OutputFolder {
 public:
  struct Entry {
    std::string name;
    std::string description;
  };

  /// Unless it `replaces`, a file that is there already with other content is an Error: it may hold someone's edits.
  /// The `input` is never replaced.
  OutputFolder(const std::string& path, bool replaces, std::string input);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// The name is relative, and never straight from a trace.
  void add(Entry entry, const std::function<void(std::ostream&)>& write);
  void add(Entry entry, std::string_view content);
  void commit();
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::filesystem::path path_;
  bool replaces_;
  std::string input_;
  std::vector<std::filesystem::path> made_;  ///< The folders on the way that were not there, the deepest first.
  std::filesystem::path pending_;
  std::vector<Entry> entries_;
};

}  // namespace clr
