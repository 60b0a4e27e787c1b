#pragma once

#include "replay/archive/listing.hpp"
#include "replay/archive/results.hpp"

namespace clr {

struct CheckOptions {
  /// With none, each trace runs on the device that it suspects or was made on, or else on the CPU.
  std::vector<std::string> devices;
  std::string reference;
  /// Where these are given, they take the place of each sidecar's; the types are added.
  Tolerance tolerance;
  std::vector<std::string> types;
  std::optional<double> timeout;
  Shard shard;
  size_t jobs = 1;
  std::string flags;  ///< Added to every flag set.
};

/// Throws Error only for what concerns every entry, such as a device that does not exist.
ArchiveReport check_archive(const std::vector<ArchivedTrace>& traces, const CheckOptions& options, Remarks warnings);

/// The short name by which a platform is known.
std::string driver_name(const Device& device);

}  // namespace clr
