#pragma once

#include <atomic>
#include <cstdint>

namespace clr::layer {

/// Held by everything that has to know which memory a command uses: a watch, a mapping, or a read of the layer's own.
/// While the process has no such token, a launch need not look at its arguments.
class MemoryTrackingToken {
 public:
  MemoryTrackingToken() { ++count; }
  MemoryTrackingToken(const MemoryTrackingToken&) : MemoryTrackingToken() {}
  MemoryTrackingToken& operator=(const MemoryTrackingToken&) = default;
  ~MemoryTrackingToken() { --count; }

  static bool any_held() { return count > 0; }

 private:
  static inline std::atomic<uint64_t> count{0};
};

}  // namespace clr::layer
