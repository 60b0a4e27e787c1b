#include "replay/sandbox/driver_cache.hpp"

#include <mutex>

#include "trace/hash.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::mutex originals_mutex;
std::map<std::string, std::string> originals;

}  // namespace

std::string driver_cache_name(std::string trace) {
  const std::lock_guard lock(originals_mutex);
  while (originals.contains(trace)) trace = originals.at(trace);
  return file_identity(trace);
}

std::string hashed_cache_name(const std::string& text) {
  const Hash hash = hash_of(bytes_of(text));
  return formatted("remote-{:016x}{:016x}", hash.high, hash.low);
}

void share_driver_cache(const std::string& derived, const std::string& original) {
  const std::lock_guard lock(originals_mutex);
  originals[derived] = original;
}

}  // namespace clr
