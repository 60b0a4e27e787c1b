#pragma once

#include "replay/rewrite/flags.hpp"
#include "replay/survey/survey.hpp"

namespace clr {

struct ScrubOptions {
  bool renames = false;
  bool keeps_strings = false;
  std::vector<std::string> hidden;  ///< Words to take out, like users' names.
  std::vector<std::string> kept;    ///< Identifiers not to rename.
};

struct Scrubbed {
  uint64_t sources = 0;
  uint64_t masked_parts = 0;  ///< Names of folders and files.
  uint64_t logs = 0;
  std::set<std::string> users;
  std::set<std::string> places;
  std::map<std::string, std::string> names;
  /// What could not be taken out, as sentences.
  Remarks remaining;
};

/// Writes a copy without users' names, paths, comments and logs.
Scrubbed scrub(const OpenTrace& trace, const ScrubOptions& options, File output);

/// Searches the whole copy, its data too, for the users and the places that were taken out, and adds to `remaining`.
void find_remains(const OpenTrace& copy, Scrubbed& scrubbed);

}  // namespace clr
