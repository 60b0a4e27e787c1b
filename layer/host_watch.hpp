#pragma once

#include <list>
#include <map>

#include "layer/memory_tracking.hpp"
#include "layer/shadow.hpp"
#include "layer/user_events.hpp"
#include "trace/commands.hpp"

namespace clr::layer {

/// A command that may be writing to watched memory.
struct WatchedWrite {
  std::shared_ptr<HostWatch> watch;
  Range range;
  UserEvents user_events;
  std::list<const WatchedWrite*>::iterator position;
};

/// Notices stores that no call announces, in memory that host and device share. It keeps a copy, which it compares
/// before a command uses the memory and refreshes when a command that wrote there completes. While such a command is
/// running its range is left alone, since its stores cannot be told from the host's.
class HostWatch : public std::enable_shared_from_this<HostWatch> {
 public:
  enum class Kind : uint8_t { host_pointer, fine_grained, mapping };

  /// Ranges are in packed bytes of `region`. `id` is the memory object or map that the records will name.
  HostWatch(Id id, const HostRegion& region, Kind kind);

  bool holds(const void* pointer) const { return region_.overlaps({pointer, 1}); }
  /// The addresses that a packed range spans.
  HostRegion span_of(Range range) const {
    return region_.rows.contiguous() ? HostRegion(region_.base + range.begin, range.size()) : region_;
  }
  /// Records the host's stores so far, for a command that is about to read that range. Large memory is scanned only
  /// once between synchronisations.
  void scan_if_due(Range range);
  /// The same, whatever has or has not happened since the last scan.
  void scan();
  /// Has the watch scan again before each of these events is set.
  void scan_before_setting(const UserEvents& user_events);
  std::shared_ptr<WatchedWrite> begin_write(Range range, const UserEvents& user_events);
  /// `command` is zero if nothing was written. `order` is shared by commands that complete in order.
  void end_write(const WatchedWrite& write, CommandNumber command, uint64_t order);
  /// Outside a window a watch does nothing. This comes before a snapshot reads the memory, so that a store which
  /// another thread makes meanwhile is found by the next scan.
  void resume();
  /// For a snapshot. A host pointer has its content from its creation.
  void record_copy();
  /// The application may free the memory from now on.
  void retire();

 private:
  void start_copy();
  bool is_active() const;
  std::vector<Range> idle_ranges() const;
  void collect_changes(Range range, uint8_t* copy, HostStore& stores, Bytes& data);
  void emit_stores(HostStore& stores, Bytes& data) const;
  void record_stores(Range range = {0, UINT64_MAX});
  void record_load();

  MemoryTrackingToken tracking_;
  std::mutex mutex_;
  Id id_;
  HostRegion region_;
  Kind kind_;
  std::optional<Shadow> copy_;
  bool has_copy_ = false;
  bool retired_ = false;
  uint64_t scanned_at_ = 0;
  Range scanned_;
  std::list<const WatchedWrite*> writers_;
  Range unreported_;
  std::map<uint64_t, CommandNumber> unreported_writers_;
};

}  // namespace clr::layer
