// The shadow tells only that an access has clashed with another. A race is reported once a further run has logged both.

#include "replay/checks/examiner.hpp"
#include "replay/checks/happens_before.hpp"

namespace clr {
namespace {

/// Records that a run may keep for each of its watches.
constexpr uint32_t room_for_watch = 3 * 256;
constexpr int most_watch_runs = 8;
constexpr uint32_t first_history_room = 1U << 16;
constexpr uint32_t largest_history_room = 1U << 22;
constexpr size_t most_history_runs = 64;

AddressSpace space_of(const Subject& subject, const ClrRecord& record) {
  return number_in(record.place) >= subject.layout.global_cells ? AddressSpace::local : AddressSpace::global;
}

/// Two accesses to the cell of `clash` that race, one of them at its site if there is such a pair. The lowest
/// work-items are preferred.
std::optional<std::pair<ClrRecord, ClrRecord>> pair_for(const Subject& subject, const ClrRecord& clash,
                                                        std::vector<ClrRecord> records) {
  std::erase_if(records, [&](const ClrRecord& each) { return number_in(each.place) != number_in(clash.place); });
  std::ranges::stable_sort(records, {}, [&](const ClrRecord& each) {
    return std::tuple(each.site != clash.site, each.item != clash.item, each.item);
  });
  for (const ClrRecord& first : records) {
    for (const ClrRecord& second : records) {
      if (&first != &second && may_race(first, second, space_of(subject, clash)) && !store_same_value(first, second))
        return std::pair(first, second);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Tally> Examiner::clashes_in(std::span<const Sighting> passes, uint32_t slot) {
  std::vector<Tally> clashes;
  for (const Sighting& pass : passes)
    std::ranges::copy_if(pass.tallies, std::back_inserter(clashes),
                         [&](const Tally& each) { return each.slot == slot; });
  return clashes;
}

std::vector<Tally> Examiner::add_known_races(const Subject& subject, const History& history,
                                             std::span<const Sighting> passes, Examination& found) const {
  std::vector<Tally> unknown;
  for (const Tally& clash : clashes_in(passes, clr_slot_race)) {
    const auto known = history.races.find(subject.kernel->line_of(clash.record.site));
    if (known == history.races.end()) {
      unknown.push_back(clash);
      continue;
    }
    Fault fault = known->second;
    fault.count = clash.count;
    file(subject, std::move(fault), found);
  }
  for (const Tally& clash : clashes_in(passes, clr_slot_same_value)) {
    // Only a history tells whether a signal has ordered the two.
    if (history.races.contains(subject.kernel->line_of(clash.record.site))) continue;
    if (subject.code().traits.signals) {
      unknown.push_back(clash);
    } else {
      found.same_values.push_back(fault_at(subject, FaultKind::race, clash, passes[0].local));
    }
  }
  return unknown;
}

// A suppressed line leaves the shadow alone from then on, so that it hides no other race.
bool Examiner::learn_race(Inquiry& inquiry, const ClrRecord& first, const ClrRecord& second, const Size3& local) {
  Subject& subject = inquiry.subject;
  // The plain store is usually what has to change, so it comes first.
  const auto rank = [](const ClrRecord& each) { return std::tuple((each.how & clr_write) == 0, each.site, each.item); };
  const std::array pair{rank(first) <= rank(second) ? first : second, rank(first) <= rank(second) ? second : first};
  Fault fault = fault_at(subject, FaultKind::race, {clr_slot_race, 1, pair[0]}, local);
  fault.incidents.push_back(incident_of(subject, pair[1], local));
  fault.other_site = pair[1].site;
  bool mutes_more = false;
  bool is_suppressed = false;
  for (size_t index = 0; index < 2 && options_.suppresses; ++index) {
    if (!options_.suppresses(*subject.launch.effects.kernel, fault.kind, fault.incidents[index].place)) continue;
    is_suppressed = true;
    mutes_more |= mark_line(subject, inquiry.history, pair[index].site, clr_mutes_races);
  }
  if (is_suppressed) {
    file(subject, fault, inquiry.found);
  } else {
    for (const ClrRecord& each : pair) inquiry.history.races.try_emplace(subject.kernel->line_of(each.site), fault);
  }
  return mutes_more;
}

bool Examiner::watch_races(Inquiry& inquiry, std::vector<Tally> clashes) {
  const Subject& subject = inquiry.subject;
  Trial trial = trial_for(inquiry);
  trial.level = clr_watching;
  trial.cells = {0, subject.cells()};
  const auto line_of = [&](const ClrRecord& record) { return subject.kernel->line_of(record.site); };
  for (int runs = 0; runs < most_watch_runs && !clashes.empty(); ++runs) {
    trial.watches.clear();
    std::erase_if(clashes, [&](const Tally& clash) {
      const auto is_alongside = [&](const ClrRecord& watch) {
        return line_of(watch) == line_of(clash.record) || number_in(watch.place) == number_in(clash.record.place);
      };
      if (trial.watches.size() == clr_most_watches || std::ranges::any_of(trial.watches, is_alongside)) return false;
      trial.watches.push_back(clash.record);
      return true;
    });
    trial.log_room = room_for_watch * static_cast<uint32_t>(trial.watches.size());
    const Sighting seen = run(inquiry, trial);
    bool mutes_more = false;
    for (const ClrRecord& watch : trial.watches) {
      if (const auto pair = pair_for(subject, watch, seen.records))
        mutes_more |= learn_race(inquiry, pair->first, pair->second, seen.local);
    }
    if (mutes_more) return true;
    std::erase_if(clashes, [&](const Tally& clash) { return inquiry.history.races.contains(line_of(clash.record)); });
  }
  return false;
}

// The log has to hold every access to the objects that have a clash, so it grows, and then the cells are split.
bool Examiner::follow_history(Inquiry& inquiry, const std::vector<Tally>& clashes) {
  const Subject& subject = inquiry.subject;
  const std::vector<Layout::Entry>& entries = subject.layout.entries;
  Trial trial = trial_for(inquiry);
  trial.level = clr_history;
  trial.log_room = inquiry.history.history_room != 0 ? inquiry.history.history_room : first_history_room;
  for (const Tally& clash : clashes) {
    const MemoryRef& memory = entries.at(clash.record.object).memory;
    for (uint32_t object = 0; object < entries.size(); ++object) {
      const MemoryRef& other = entries[object].memory;
      if (object == clash.record.object || (memory && other && memory->root == other->root))
        trial.followed_objects.insert(object);
    }
  }
  bool mutes_more = false;
  std::vector<Range> parts{{0, subject.cells()}};
  for (size_t runs = 0; !parts.empty(); ++runs) {
    trial.cells = parts.back();
    const Sighting seen = run(inquiry, trial);
    const bool fits = seen.records_wanted <= trial.log_room;
    const RacingPairs racing = fits ? racing_pairs(seen.records, subject.layout.global_cells) : RacingPairs();
    if (!racing.is_complete || runs == most_history_runs) {
      inquiry.omit(Omission::Kind::history_too_long);
      parts.clear();
    } else if (fits) {
      parts.pop_back();
    } else if (trial.log_room < largest_history_room) {
      trial.log_room = static_cast<uint32_t>(std::min<uint64_t>(seen.records_wanted * 9 / 8, largest_history_room));
      inquiry.history.history_room = trial.log_room;
    } else {
      parts.back().end = trial.cells.begin + trial.cells.size() / 2;
      parts.push_back({parts.back().end, trial.cells.end});
    }
    for (const auto& [first, second, count] : racing.pairs) {
      if (store_same_value(first, second)) {
        inquiry.found.same_values.push_back(
            fault_at(subject, FaultKind::race, {clr_slot_same_value, count, second}, seen.local));
      } else {
        mutes_more |= learn_race(inquiry, first, second, seen.local);
      }
    }
  }
  return mutes_more;
}

bool Examiner::name_races(Inquiry& inquiry, std::span<const Sighting> passes) {
  const Subject& subject = inquiry.subject;
  const bool has_signals = subject.code().traits.signals;
  Examination so_far;
  const std::vector<Tally> unknown = add_known_races(subject, inquiry.history, passes, so_far);
  if (!unknown.empty() && (has_signals ? follow_history(inquiry, unknown) : watch_races(inquiry, unknown))) return true;
  const std::vector<Tally> unnamed = add_known_races(subject, inquiry.history, passes, inquiry.found);
  if (!unnamed.empty() && !has_signals && !inquiry.found.has(FaultKind::race))
    inquiry.omit(Omission::Kind::unnamed_race, "", subject.kernel->incident_at(unnamed[0].record.site, 0).place.line);
  return false;
}

}  // namespace clr
