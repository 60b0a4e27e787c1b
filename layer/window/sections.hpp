#pragma once

#include "layer/window/settling.hpp"

namespace clr::layer {

/// Starts and ends the traces of windows, and the parts of a flight recording. Only for the thread that has paused the
/// others. Failures throw Error.
class Sections {
 public:
  /// Zero if this is no flight recording.
  explicit Sections(uint64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Starts a window in a new file or, if one is open, its next part. It needs the devices at rest.
  Obstacle start(uint64_t first_launch);
  void end();
  /// Whether the part should be left before a call that may add so many bytes. Any thread may ask.
  bool is_nearly_full(uint64_t bytes) const;
  /// About how large a snapshot may be, once it is compressed.
  uint64_t largest_snapshot() const;

 private:
  uint64_t margin() const;

  const uint64_t most_bytes_;
  uint64_t serial_ = 0;
  uint64_t part_ = 0;
  std::atomic<uint64_t> room_after_snapshot_{0};
};

}  // namespace clr::layer
