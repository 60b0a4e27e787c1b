#pragma once

// Drivers cache compiled kernels, and load them without a check. A trace that could write to a cache that others use
// could plant code there, so each has its own.

#include "replay/os/process.hpp"
#include "replay/sandbox/confined/confine.hpp"

namespace clr {

/// A folder in the user's cache, kept from run to run, and safe from removal while this lives.
class DriverCache {
 public:
  /// With an empty name there is none.
  explicit DriverCache(const std::string& name);
  /// Empty if the user has no cache that can be written.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  os::Handle lock_;
};

std::string file_identity(const std::string& path);
std::string driver_cache_name(std::string trace);
/// A name that is safe for a folder, tells nothing of the text, and is that of no trace here.
std::string hashed_cache_name(const std::string& text);

/// For a trace that the user's own edits have made of another.
void share_driver_cache(const std::string& derived, const std::string& original);

/// Points every driver's cache into the folder, but for one that the user keeps in a place that is granted.
void redirect_caches(const std::string& folder, const Grants& grants, Environment& environment);

}  // namespace clr
