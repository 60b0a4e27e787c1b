#include "replay/checks/happens_before.hpp"

#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace clr {
namespace {

/// Steps of the search, which is a few seconds' work.
constexpr uint64_t most_steps = uint64_t{1} << 30;

bool conflict(uint32_t first, uint32_t second) {
  const auto one_way = [](uint32_t one, uint32_t other) {
    return ((one & clr_write) != 0 && (other & clr_kinds) != 0) ||
           ((one & clr_atomic_write) != 0 && (other & clr_read) != 0);
  };
  return one_way(first, second) || one_way(second, first);
}

uint32_t between_groups(uint32_t how) { return (how & clr_within_group) != 0 ? (how & clr_kinds) >> 2 : how; }

/// A place in the course of one work-item.
struct Point {
  uint32_t item = 0;
  uint32_t group = 0;
  uint32_t epoch = 0;
  uint64_t index = 0;  ///< In the history.

  bool precedes(const Point& later) const {
    return item == later.item ? index <= later.index : group == later.group && epoch < later.epoch;
  }
};

/// A release, or a load that acquires by itself or through a later fence.
struct Signal {
  uint64_t index = 0;
  std::array<Point, 2> points;  ///< What it orders, for global and for local memory.
  uint64_t address = 0;
  bool releases = false;
  bool is_narrow = false;
};

class Ordering {
 public:
  explicit Ordering(const std::vector<ClrRecord>& history) : history_(history) {
    std::unordered_map<uint32_t, std::vector<uint64_t>> loads_of_item;
    for (uint64_t index = 0; index < history.size(); ++index) {
      const ClrRecord& record = history[index];
      if ((record.how & clr_is_signal) == 0) continue;
      if ((record.how & clr_releases) != 0) {
        add(index, index, record.value);
      } else if ((record.how & clr_atomic_read) == 0) {
        for (const uint64_t load : std::exchange(loads_of_item[record.item], {})) add(load, index, index);
      } else if ((record.how & clr_acquires) != 0) {
        add(index, index, index);
      } else {
        loads_of_item[record.item].push_back(index);
      }
    }
    std::ranges::stable_sort(signals_, {}, &Signal::index);
    for (size_t index = 0; index < signals_.size(); ++index)
      of_group_[signals_[index].points[0].group].push_back(index);
  }

  bool orders(uint64_t earlier, uint64_t later, size_t space) {
    const Point from = point(earlier, earlier, space);
    const Point to = point(later, later, space);
    std::vector<const Signal*> releases;
    std::vector<const Signal*> acquires;
    for (const size_t index : of_group_[from.group]) {
      if (signals_[index].releases && from.precedes(signals_[index].points[space]))
        releases.push_back(&signals_[index]);
    }
    for (const size_t index : of_group_[to.group]) {
      if (!signals_[index].releases && signals_[index].points[space].precedes(to)) acquires.push_back(&signals_[index]);
    }
    steps += of_group_[from.group].size() + of_group_[to.group].size();
    if (releases.empty() || acquires.empty()) return false;
    for (const Signal* acquire : acquires) {
      steps += releases.size();
      if (std::ranges::any_of(releases, [&](const Signal* release) { return pass(*release, *acquire); })) return true;
    }
    return is_passed_on(from, to, {releases.front(), acquires.back() + 1}, space);
  }

  uint64_t steps = 0;

 private:
  Point point(uint64_t record, uint64_t index, size_t space) const {
    return {history_[record].item, history_[record].group, history_[record].epochs[space], index};
  }

  /// `ordering` is the record that gives the operation its order and its scope.
  void add(uint64_t operation, uint64_t ordering, uint64_t index) {
    const ClrRecord& record = history_[operation];
    const bool is_narrow =
        ((record.how | history_[ordering].how) & clr_within_group) != 0 || record.object == clr_in_local;
    signals_.push_back({operation,
                        {point(ordering, index, 0), point(ordering, index, 1)},
                        number_in(record.place),
                        (record.how & clr_releases) != 0,
                        is_narrow});
  }

  static bool pass(const Signal& release, const Signal& acquire) {
    return release.address == acquire.address && release.index < acquire.index &&
           (release.points[0].group == acquire.points[0].group || (!release.is_narrow && !acquire.is_narrow));
  }

  /// Follows what `from` reaches through the signals, in their order.
  bool is_passed_on(const Point& from, const Point& to, std::span<const Signal> between, size_t space) {
    std::unordered_map<uint32_t, std::vector<Point>> reached{{from.group, {from}}};
    std::unordered_set<uint64_t> wide;
    std::set<std::pair<uint32_t, uint64_t>> narrow;
    const auto is_reached = [&](const Point& at) {
      const auto found = reached.find(at.group);
      return found != reached.end() &&
             std::ranges::any_of(found->second, [&](const Point& each) { return each.precedes(at); });
    };
    for (const Signal& signal : between) {
      steps += 8;
      const Point& at = signal.points[space];
      if (signal.releases && is_reached(at)) {
        narrow.emplace(at.group, signal.address);
        if (!signal.is_narrow) wide.insert(signal.address);
      } else if (!signal.releases && !is_reached(at) &&
                 ((!signal.is_narrow && wide.contains(signal.address)) ||
                  narrow.contains({at.group, signal.address}))) {
        if (at.precedes(to)) return true;
        reached[at.group].push_back(at);
      }
    }
    return false;
  }

  const std::vector<ClrRecord>& history_;
  std::vector<Signal> signals_;
  std::unordered_map<uint32_t, std::vector<size_t>> of_group_;
};

}  // namespace

bool may_race(const ClrRecord& first, const ClrRecord& second, AddressSpace space) {
  if (first.group != second.group) return conflict(between_groups(first.how), between_groups(second.how));
  if (!conflict(first.how, second.how)) return false;
  const size_t which = space == AddressSpace::local ? 1 : 0;
  if ((first.how & second.how & clr_by_copy) != 0) return first.waits == second.waits;
  if ((second.how & clr_by_copy) != 0) return may_race(second, first, space);
  const bool is_alongside = first.epochs[which] == second.epochs[which];
  // A copy follows the barrier before it, and lasts until the next wait.
  if ((first.how & clr_by_copy) != 0)
    return second.waits == first.waits ? second.epochs[which] >= first.epochs[which]
                                       : second.waits < first.waits && is_alongside;
  return first.item != second.item && is_alongside &&
         (first.sub_group != second.sub_group || first.sub_epoch == second.sub_epoch);
}

bool store_same_value(const ClrRecord& first, const ClrRecord& second) {
  return (first.how & second.how & clr_has_value) != 0 && first.value == second.value;
}

// A plain store stands for all before it, since each of those is either ordered before it or reported with it.
RacingPairs racing_pairs(const std::vector<ClrRecord>& history, uint64_t first_local_cell) {
  Ordering ordering(history);
  std::vector<std::pair<uint64_t, uint64_t>> accesses;
  for (uint64_t index = 0; index < history.size(); ++index) {
    if ((history[index].how & clr_is_signal) == 0) accesses.emplace_back(number_in(history[index].place), index);
  }
  std::ranges::sort(accesses);
  std::map<std::tuple<uint32_t, uint32_t, bool>, RacingPairs::Pair> found;
  // The open accesses to the current cell, by their kinds and their scope, so that those which cannot conflict are
  // passed over together.
  std::map<uint32_t, std::vector<uint64_t>> open;
  for (size_t at = 0; at < accesses.size() && ordering.steps < most_steps; ++at) {
    const auto& [cell, index] = accesses[at];
    if (at > 0 && accesses[at - 1].first != cell) open.clear();
    const ClrRecord& later = history[index];
    const AddressSpace space = cell >= first_local_cell ? AddressSpace::local : AddressSpace::global;
    for (const auto& [how, indices] : open) {
      if (!conflict(between_groups(how), between_groups(later.how))) continue;
      const auto races = [&, own = index](uint64_t earlier) {
        ++ordering.steps;
        return may_race(history[earlier], later, space) &&
               !ordering.orders(earlier, own, space == AddressSpace::local ? 1 : 0);
      };
      const auto partner = std::find_if(indices.rbegin(), indices.rend(), races);
      if (partner == indices.rend()) continue;
      const ClrRecord& earlier = history[*partner];
      ++found
            .try_emplace({earlier.site, later.site, store_same_value(earlier, later)},
                         RacingPairs::Pair{earlier, later})
            .first->second.count;
    }
    if ((later.how & clr_write) != 0) open.clear();
    open[later.how & (clr_kinds | clr_within_group)].push_back(index);
  }
  RacingPairs result{.is_complete = ordering.steps < most_steps};
  for (const auto& [sites, pair] : found) result.pairs.push_back(pair);
  return result;
}

}  // namespace clr
