#pragma once

// A build's included files, laid out again in a scratch folder that mirrors the recorded file system. Every path given
// to the compiler is relative, so that its cache keeps working although the scratch folder's name changes.

#include "trace/build_options.hpp"
#include "trace/commands.hpp"

namespace clr {

struct StagedBuild {
  std::string directory;  ///< The mirror of the one that the application worked in.
  std::vector<BuildOption> options;
  std::vector<std::string> paths;  ///< The recorded files.
  std::string prelude;

  /// The text with absolute paths of recorded files, in #include and #define, made to lead into the mirror.
  std::string redirect(std::string_view source) const;
  std::string program_text(std::string_view source) const;
};

/// The folder that the compiler will work in.
enum class PathsFrom : uint8_t { recorded_folder, scratch };

StagedBuild stage_build(const Build& build, const ChunkSource& chunks, const std::string& scratch,
                        PathsFrom start = PathsFrom::recorded_folder);
/// Writes a file below `folder`, whatever its name says, and returns its path.
std::string stage_file(const std::string& folder, const std::string& name, std::string_view content);

}  // namespace clr
