#include "layer/destinations.hpp"

#include <map>
#include <mutex>

#include "layer/pending.hpp"
#include "layer/per_process.hpp"

namespace clr::layer {
namespace {

struct Destinations {
  using ByAddress = std::multimap<uint64_t, std::shared_ptr<Destination>>;

  std::mutex mutex;
  ByAddress by_address;
  uint64_t longest = 0;
  std::atomic<int> unknown{0};

  std::vector<ByAddress::iterator> overlapping(const HostRegion& region) {
    std::vector<ByAddress::iterator> found;
    const Range addresses = region.addresses();
    auto each = by_address.lower_bound(addresses.begin - std::min(addresses.begin, longest));
    for (; each != by_address.end() && each->first < addresses.end; ++each) {
      if (each->second->region.overlaps(region)) found.push_back(each);
    }
    return found;
  }
};

}  // namespace

std::shared_ptr<Destination> announce_overwrite(const HostRegion& region, Dependencies dependencies) {
  const auto [in_order_queue, has_wait_list] = dependencies;
  auto destination = std::make_shared<Destination>();
  destination->region = region;
  destination->in_order_queue = in_order_queue;
  if (!may_be_written_by_device(region)) return destination;
  poll_pending();
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  for (const auto earlier : destinations.overlapping(region)) {
    earlier->second->overwritten = true;
    const bool follows = has_wait_list || (in_order_queue != 0 && in_order_queue == earlier->second->in_order_queue);
    if (!follows) destination->overwritten = true;
    // Otherwise a loop of reads into one staging area would take quadratic time.
    if (follows && region.rows.contiguous() && region.addresses().covers(earlier->second->region.addresses())) {
      destinations.by_address.erase(earlier);
    }
  }
  return destination;
}

void invalidate_destinations(const HostRegion& region) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  for (const auto each : destinations.overlapping(region)) each->second->overwritten = true;
}

void add_destination(const std::shared_ptr<Destination>& destination) {
  auto& destinations = per_process<Destinations>();
  const Range addresses = destination->region.addresses();
  const std::lock_guard lock(destinations.mutex);
  destinations.longest = std::max(destinations.by_address.empty() ? 0 : destinations.longest, addresses.size());
  destinations.by_address.emplace(addresses.begin, destination);
}

void remove_destination(const Destination& destination) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  const auto [first, last] = destinations.by_address.equal_range(destination.region.addresses().begin);
  const auto found = std::find_if(first, last, [&](const auto& each) { return each.second.get() == &destination; });
  if (found != last) destinations.by_address.erase(found);
}

bool may_be_written_by_device(const HostRegion& region) {
  auto& destinations = per_process<Destinations>();
  const std::lock_guard lock(destinations.mutex);
  return destinations.unknown > 0 || !destinations.overlapping(region).empty();
}

UnknownDestination::UnknownDestination() { ++per_process<Destinations>().unknown; }
UnknownDestination::~UnknownDestination() { --per_process<Destinations>().unknown; }

}  // namespace clr::layer
