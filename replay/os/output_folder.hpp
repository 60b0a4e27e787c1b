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

  /// What to do about files that are there already.
  enum class Existing : unsigned char {
    refuse_any,
    refuse_other_content,  ///< It may hold someone's edits.
    replace,
  };

  /// The `input` is never replaced. Throws Error.
  OutputFolder(const std::string& path, Existing existing, std::string input = {});
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder() { clean_up(); }

  /// The name is relative, and never straight from a trace.
  void add(Entry entry, const std::function<void(std::ostream&)>& write);
  void add(Entry entry, std::string_view content) {
    add(std::move(entry), [&](std::ostream& file) { file << content; });
  }
  /// An absolute path for files that are not written with add(), in a folder that had to be empty.
  const std::string& draft_path() const;
  void commit();
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void clean_up();

  std::filesystem::path path_;
  Existing existing_;
  std::string input_;
  std::vector<std::filesystem::path> made_;  ///< The folders on the way that were not there, the deepest first.
  std::string draft_;
  std::vector<Entry> entries_;
};

}  // namespace clr
