#pragma once

// Host memory that a device has yet to write: the targets of unfinished reads and maps. An upload from such memory
// cannot be captured when it is enqueued, and a second read into it destroys what the first one returned.
// The sources of unfinished writes are listed too, since a device that overwrites one does so in good order.

#include <atomic>
#include <memory>

#include "trace/host_region.hpp"

namespace clr::layer {

struct Destination {
  HostRegion region;
  Id in_order_queue = 0;
  /// The memory will not hold this command's result when the layer can next look.
  std::atomic<bool> overwritten{false};
};

/// What may keep a command from running before earlier ones.
struct Dependencies {
  Id in_order_queue = 0;  ///< Zero if its queue is out of order.
  bool has_wait_list = false;
};

/// Announces a command that will overwrite `region`, before the driver hears of it.
std::shared_ptr<Destination> announce_overwrite(const HostRegion& region, Dependencies dependencies);
/// The memory is about to change by other means, or to go away, before the layer can next look at it.
void invalidate_destinations(const HostRegion& region);
void add_destination(const std::shared_ptr<Destination>& destination);
void remove_destination(const Destination& destination);
bool may_be_written_by_device(const HostRegion& region);
/// How much the trace will grow, at most, when all of them have been written.
uint64_t bytes_awaited();
/// Lists the source of a write. It becomes `overwritten` once any of the above concerns it.
std::shared_ptr<Destination> add_source(const HostRegion& region);
void remove_source(const Destination& source);

/// While one exists, any host memory may change: a native kernel is under way.
struct UnknownDestination {
  UnknownDestination();
  UnknownDestination(const UnknownDestination&) = delete;
  UnknownDestination& operator=(const UnknownDestination&) = delete;
  ~UnknownDestination();
};

}  // namespace clr::layer
