#pragma once

// The files that `extract` writes for a trace's programs, and that `--source` reads back. Their names depend on the
// trace alone, so a folder needs no list of its own.

#include <map>
#include <unordered_map>

#include "trace/step.hpp"
#include "trace/trace_file.hpp"

namespace clr {

enum class SourceKind : uint8_t { program, header, included, options, il, binary };

struct ExtractedFile {
  /// Relative, and made of harmless characters whatever the trace says.
  std::string name;
  SourceKind kind = SourceKind::program;
  Blob content;
  Id program = 0;             ///< The first that uses it.
  std::string recorded_name;  ///< An included file's path, or an embedded header's name.

  bool is_text() const { return kind != SourceKind::il && kind != SourceKind::binary; }
};

/// Programs with the same text share a file, so that one edit reaches them all.
class SourceFiles {
 public:
  SourceFiles() = default;
  explicit SourceFiles(const TraceFile& trace);

  /// For a caller that reads the steps itself: every step, then finish().
  void observe(const Step& step);
  void finish();

  const std::vector<ExtractedFile>& all() const { return files_; }
  /// Places in all(). A CreateProgram has its content; a Link its options; a Build its options, then each of its files.
  std::span<const size_t> used_by(CommandNumber command) const;
  /// Null for a program that has no content of its own.
  const ExtractedFile* content_of(Id program) const;
  /// The recorded folder that include/ stands for.
  const std::string& include_root() const { return include_root_; }

 private:
  size_t add(ExtractedFile file, const std::string& scope);

  std::vector<ExtractedFile> files_;
  std::unordered_map<Hash, size_t, HashHasher> by_identity_;
  std::unordered_map<CommandNumber, std::vector<size_t>> uses_;
  std::unordered_map<Id, size_t> contents_;
  std::map<Id, std::string> first_kernels_;  ///< By the program that a file is named after.
  std::string include_root_;
};

/// A part of a file's name: letters, digits and a few signs, and not too long.
std::string harmless_name(std::string_view text);
/// A file's bytes as they are extracted.
std::string extracted_text(const ExtractedFile& file, const ChunkSource& chunks);

}  // namespace clr
