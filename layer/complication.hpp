#pragma once

#include <atomic>
#include <cstdint>

namespace clr::layer {

/// A part of whatever makes it matter which memory a command uses: a watch, a mapping, or a read of the layer's own.
/// While there is none in the process, a launch need not look at its arguments.
class Complication {
 public:
  Complication() { ++count; }
  Complication(const Complication&) : Complication() {}
  Complication& operator=(const Complication&) = default;
  ~Complication() { --count; }

  static bool any() { return count > 0; }

 private:
  static inline std::atomic<uint64_t> count{0};
};

}  // namespace clr::layer
