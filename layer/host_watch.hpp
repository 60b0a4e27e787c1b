#pragma once

#include <list>
#include <map>

#include "layer/host_pointer_place.hpp"
#include "layer/host_pointer_state.hpp"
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
  enum class Kind : uint8_t {
    host_pointer,
    fine_grained,
    migrating,  ///< Like the last, but the host may touch none of it while a command uses any of it.
    mapping,
  };

  /// Ranges are in packed bytes of `region`. `id` is the memory object or map that the records will name.
  HostWatch(Id id, const HostRegion& region, Kind kind, const CreateImage* image = nullptr);

  bool holds(const void* pointer) const { return region_.overlaps({pointer, 1}); }
  bool is_migrating() const { return kind_ == Kind::migrating; }
  /// What a driver may bring up to date in a host pointer, whichever part it is asked for.
  std::optional<Range> stale_part();
  /// The application reads this memory with calls, which are its read-backs.
  void show_by_call();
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
  std::shared_ptr<WatchedWrite> begin_write(Range range, const UserEvents& user_events, WriteCause cause);
  /// `command` is zero if nothing was written. `order` is shared by commands that complete in order.
  void end_write(const WatchedWrite& write, CommandNumber command, uint64_t order);
  /// Outside a window a watch does nothing. This comes before a snapshot reads the memory, so that a store which
  /// another thread makes meanwhile is found by the next scan.
  void resume();
  /// For a snapshot. A host pointer has its content from its creation.
  void record_copy();
  /// Records the results in a host pointer that were too many to record each time. It does not touch that memory.
  void record_last_results();
  /// The application may free the memory from now on.
  void retire();

 private:
  void start_copy();
  bool is_active() const;
  bool is_allocation() const { return kind_ == Kind::fine_grained || kind_ == Kind::migrating; }
  bool has_running_writer() const;
  std::vector<Range> idle_ranges() const;
  void refresh_after_write(Range range);
  bool refresh_and_tell_change(Range range);
  void collect_changes(Range range, uint8_t* copy, HostStore& stores, Bytes& data);
  void emit_stores(HostStore& stores, Bytes& data) const;
  void record_stores(Range range = {0, UINT64_MAX});
  void record_load(Range range);
  std::optional<Range> results_to_record() const;
  void record_results(Range range);

  MemoryTrackingToken tracking_;
  std::mutex mutex_;
  Id id_;
  HostRegion region_;
  Kind kind_;
  bool is_image_;
  std::optional<Shadow> copy_;
  bool has_copy_ = false;
  bool retired_ = false;
  uint64_t scanned_at_ = 0;
  Range scanned_;
  std::list<const WatchedWrite*> writers_;
  std::optional<Range> unrefreshed_;
  std::optional<Range> unreported_;
  std::map<uint64_t, CommandNumber> unreported_writers_;
  HostPointerState host_pointer_;
  HostPointerPlace place_{kind_ == Kind::host_pointer ? region_.addresses() : Range()};
};

/// Of every host pointer, at the end of a run or a window.
void record_last_results();

}  // namespace clr::layer
