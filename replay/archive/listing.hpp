#pragma once

// Which traces an archive holds, and which of them fall to a shard.

#include "replay/archive/sidecar.hpp"

namespace clr {

struct ArchivedTrace {
  std::string path;
  /// Below the folder that was named, so it is the same wherever the archive is mounted.
  std::string name;
  Sidecar sidecar;
};

/// In the order of the paths, and by name within each. Throws Error if there is none, or a sidecar has a mistake.
std::vector<ArchivedTrace> list_archive(const std::vector<std::string>& paths, Remarks& warnings);
/// The same for two archives whose traces have the same names.
std::string archive_fingerprint(const std::vector<ArchivedTrace>& traces);

inline constexpr uint64_t most_shards = 100'000;

struct Shard {
  uint64_t index = 1;
  uint64_t count = 1;

  /// "I/N". Throws Error.
  static Shard parse(const std::string& text);
  /// It depends on the trace's name alone, so adding a trace moves no other.
  bool holds(const ArchivedTrace& trace) const;
};

}  // namespace clr
