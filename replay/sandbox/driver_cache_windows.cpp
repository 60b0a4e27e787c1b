// A trace's code can write wherever the user can, so a cache of its own would protect nothing. Drivers keep their own.

#include <filesystem>

#include "replay/sandbox/driver_cache.hpp"
#include "trace/text.hpp"

namespace clr {

std::string file_identity(const std::string& path) {
  std::error_code absent;
  return formatted("{}-{}-{}", std::filesystem::absolute(path, absent).string(),
                   std::filesystem::file_size(path, absent),
                   std::filesystem::last_write_time(path, absent).time_since_epoch().count());
}

DriverCache::DriverCache(const std::string&) {}

void redirect_caches(const std::string&, const Grants&, Environment&) {}

}  // namespace clr
