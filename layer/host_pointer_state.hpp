#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "trace/types.hpp"

namespace clr::layer {

inline void widen(std::optional<Range>& hull, Range range) {
  hull = hull ? Range{std::min(hull->begin, range.begin), std::max(hull->end, range.end)} : range;
}

/// Whether any device of the application's could work in the host's memory. On others, a change there is never a
/// kernel's.
inline std::atomic<bool> has_unified_memory{false};

enum class WriteCause : uint8_t {
  launch,
  device_work,  ///< Any other command that leaves results.
  upload,       ///< A write or a fill, whose bytes the trace holds already.
  hand_over,    ///< It moves no data unless the driver keeps a copy: a map, for one.
};

/// What a watch has learnt about CL_MEM_USE_HOST_PTR memory. The device either works in that memory, and the host can
/// then read results there with no call; or the driver keeps a copy, and may refresh any part of the host's at a map.
/// No query tells which, so it counts as a copy until a launch alone has been seen to change the host's memory.
class HostPointerState {
 public:
  void begin_write(Range range, WriteCause cause) {
    has_other_writers_ |= cause != WriteCause::launch;
    if (cause != WriteCause::hand_over) widen(written_by_device_, range);
    if (cause == WriteCause::launch || cause == WriteCause::device_work) widen(unseen_results_, range);
  }
  /// Whether a change that is found now would be the first to prove that the device works in the host's memory.
  bool awaits_proof() const { return !is_shared_ && !has_other_writers_ && has_unified_memory; }
  void prove_shared() { is_shared_ = true; }
  void end_last_write() { has_other_writers_ = false; }
  void show_by_call() { is_read_by_calls_ = true; }
  void forget_results() { unseen_results_.reset(); }

  /// Where the host's memory may lag behind the driver's copy.
  std::optional<Range> stale_part() const { return is_shared_ ? std::nullopt : written_by_device_; }
  /// Results that the host can read, and for which it has no call.
  std::optional<Range> unseen_results() const {
    return is_shared_ && !is_read_by_calls_ ? unseen_results_ : std::nullopt;
  }

 private:
  std::optional<Range> written_by_device_;
  std::optional<Range> unseen_results_;
  bool is_shared_ = false;
  bool has_other_writers_ = false;
  bool is_read_by_calls_ = false;
};

}  // namespace clr::layer
