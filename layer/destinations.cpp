#include "layer/destinations.hpp"

#include <map>
#include <mutex>

#include "layer/pending.hpp"
#include "layer/per_process.hpp"

namespace clr::layer {
namespace {

class RegionList {
 public:
  using ByAddress = std::multimap<uint64_t, std::shared_ptr<Destination>>;

  void add(const std::shared_ptr<Destination>& entry) {
    const Range addresses = entry->region.addresses();
    longest_ = std::max(by_address_.empty() ? 0 : longest_, addresses.size());
    by_address_.emplace(addresses.begin, entry);
    bytes_ += entry->region.size();
  }
  void remove(ByAddress::iterator entry) {
    bytes_ -= entry->second->region.size();
    by_address_.erase(entry);
  }
  /// Needs no lock.
  uint64_t bytes() const { return bytes_; }
  void remove(const Destination& entry) {
    const auto [first, last] = by_address_.equal_range(entry.region.addresses().begin);
    const auto found = std::find_if(first, last, [&](const auto& each) { return each.second.get() == &entry; });
    if (found != last) remove(found);
  }
  std::vector<ByAddress::iterator> overlapping(const HostRegion& region) {
    std::vector<ByAddress::iterator> found;
    const Range addresses = region.addresses();
    auto each = by_address_.lower_bound(addresses.begin - std::min(addresses.begin, longest_));
    for (; each != by_address_.end() && each->first < addresses.end; ++each) {
      if (each->second->region.overlaps(region)) found.push_back(each);
    }
    return found;
  }
  void give_up(const HostRegion& region) {
    for (const auto each : overlapping(region)) {
      each->second->overwritten = true;
      remove(each);
    }
  }
  void give_up_all() {
    for (const auto& [address, entry] : by_address_) entry->overwritten = true;
    by_address_.clear();
    bytes_ = 0;
  }

 private:
  ByAddress by_address_;
  uint64_t longest_ = 0;
  std::atomic<uint64_t> bytes_{0};
};

struct Destinations {
  std::mutex mutex;
  RegionList targets;
  RegionList sources;
  std::atomic<int> unknown{0};
};

}  // namespace

std::shared_ptr<Destination> announce_overwrite(const HostRegion& region, Dependencies dependencies) {
  const auto [in_order_queue, has_wait_list] = dependencies;
  auto destination = std::make_shared<Destination>();
  destination->region = region;
  destination->in_order_queue = in_order_queue;
  auto& destinations = per_process<Destinations>();
  {
    const std::lock_guard lock(destinations.mutex);
    destinations.sources.give_up(region);
  }
  if (!may_be_written_by_device(region)) return destination;
  poll_pending();
  const std::lock_guard lock(destinations.mutex);
  for (const auto earlier : destinations.targets.overlapping(region)) {
    earlier->second->overwritten = true;
    const bool follows = has_wait_list || (in_order_queue != 0 && in_order_queue == earlier->second->in_order_queue);
    if (!follows) destination->overwritten = true;
    // Otherwise a loop of reads into one staging area would take quadratic time.
    if (follows && region.rows.contiguous() && region.addresses().covers(earlier->second->region.addresses())) {
      destinations.targets.remove(earlier);
    }
  }
  return destination;
}

void invalidate_destinations(const HostRegion& region) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  for (const auto each : destinations.targets.overlapping(region)) each->second->overwritten = true;
  destinations.sources.give_up(region);
}

void add_destination(const std::shared_ptr<Destination>& destination) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  destinations.targets.add(destination);
  destinations.sources.give_up(destination->region);
}

void remove_destination(const Destination& destination) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  destinations.targets.remove(destination);
}

bool may_be_written_by_device(const HostRegion& region) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  return destinations.unknown > 0 || !destinations.targets.overlapping(region).empty();
}

uint64_t bytes_awaited() { return per_process<Destinations>().targets.bytes(); }

std::shared_ptr<Destination> add_source(const HostRegion& region) {
  auto source = std::make_shared<Destination>();
  source->region = region;
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  destinations.sources.add(source);
  return source;
}

void remove_source(const Destination& source) {
  if (source.overwritten) return;
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  destinations.sources.remove(source);
}

UnknownDestination::UnknownDestination() {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  ++destinations.unknown;
  destinations.sources.give_up_all();
}

UnknownDestination::~UnknownDestination() { --per_process<Destinations>().unknown; }

}  // namespace clr::layer
