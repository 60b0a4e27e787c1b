#include "replay/trials/trial.hpp"

namespace clr {
namespace {

static_assert(sizeof(ClrRecord) == clr_record_words * sizeof(uint32_t));

constexpr uint64_t word = sizeof(uint32_t);

uint64_t first_appended_word(size_t sites) { return clr_log_slots + sites * clr_slots_of_site * clr_slot_words; }

template <class Value>
Value value_at(ByteSpan log, uint64_t index) {
  Value value;
  std::memcpy(&value, &log[index * word], sizeof value);
  return value;
}

uint64_t groups_along(const Launch& launch, const Size3& local, uint32_t axis) {
  return axis < launch.dimensions && local[axis] != 0 ? (launch.global[axis] + local[axis] - 1) / local[axis] : 1;
}

}  // namespace

uint64_t Subject::groups() const {
  if (!slice.empty()) return slice.size();
  return groups_along(grid(), local, 0) * groups_along(grid(), local, 1) * groups_along(grid(), local, 2);
}

Variant Subject::variant(Variant checks) const {
  checks.sliced = !slice.empty();
  checks.focus = focus;
  for (size_t index = 0; index + 1 < code().objects.size(); ++index) {
    const Layout::Entry& entry = layout.entries[index];
    checks.shifts.push_back(checks.races ? entry.shift : uint32_t{clr_unshadowed});
    checks.local_cells.push_back(code().objects[index].argument ? 0 : entry.cell);
  }
  checks.shifts.push_back(checks.races ? layout.allocation_shift : uint32_t{clr_unshadowed});
  checks.local_cells.push_back(0);
  return checks;
}

uint64_t log_size(const Subject& subject, const Trial& trial) {
  if (!trial.variant.detailed) return clr_log_summary_words * word;
  return (first_appended_word(subject.code().sites.size()) + uint64_t{trial.log_room} * clr_record_words) * word;
}

Bytes input_of(const Subject& subject, const Trial& trial) {
  const Instrumented& code = subject.code();
  std::vector<uint32_t> words(allocations_word(code));
  const Launch& grid = subject.grid();
  for (uint32_t axis = 0; axis < 3; ++axis) {
    words[clr_input_whole_size + axis] = axis < grid.dimensions ? static_cast<uint32_t>(grid.global[axis]) : 1;
    words[clr_input_whole_offset + axis] = static_cast<uint32_t>(grid.offset[axis]);
    for (size_t index = 0; index < subject.slice.size(); ++index)
      words[clr_input_groups + 3 * index + axis] = static_cast<uint32_t>(subject.slice[index][axis]);
  }
  words[clr_input_watch_count] = static_cast<uint32_t>(trial.watches.size());
  for (size_t index = 0; index < trial.watches.size(); ++index)
    std::memcpy(&words[clr_input_watches + index * clr_record_words], &trial.watches[index], sizeof(ClrRecord));
  for (const auto& [site, marks] : subject.marks) words[clr_input_marks + site] = marks;
  for (const uint32_t object : trial.followed_objects)
    words[clr_input_marks + code.sites.size() + std::min<size_t>(object, code.objects.size() - 1)] = clr_is_followed;
  const auto allocations = std::span(subject.layout.entries).subspan(code.objects.size() - 1);
  words[clr_input_allocation_count] = static_cast<uint32_t>(allocations.size());
  Bytes input = copy_bytes(words.data(), words.size() * word);
  for (const Layout::Entry& entry : allocations) {
    // The worker moves a recorded address to where the allocation is now, as it does in any upload.
    std::array<uint64_t, 4> described = entry.sizes;
    described[0] = std::get<Allocate>(root_of(entry.memory)->creation).address;
    append_bytes(input, raw_bytes(described));
  }
  return input;
}

Sighting read_log(ByteSpan log, size_t sites, uint32_t level) {
  Sighting seen{value_at<uint32_t>(log, clr_log_flags), value_at<std::array<uint32_t, 3>>(log, clr_log_digest)};
  for (size_t axis = 0; axis < 3; ++axis) seen.local[axis] = value_at<uint32_t>(log, clr_log_local_size + axis);
  if (sites == 0) return seen;
  std::map<uint32_t, size_t> tally_of;
  for (uint32_t number = 0; number < sites * clr_slots_of_site; ++number) {
    const uint64_t slot = clr_log_slots + uint64_t{number} * clr_slot_words;
    Tally tally{number % clr_slots_of_site, value_at<uint32_t>(log, slot), value_at<ClrRecord>(log, slot + 2)};
    if (tally.count == 0 || tally.record.site != number) continue;
    tally.record.site = number / clr_slots_of_site;
    tally_of[number] = seen.tallies.size();
    seen.tallies.push_back(tally);
  }
  seen.records_wanted = value_at<uint32_t>(log, clr_log_appended);
  const uint64_t first = first_appended_word(sites);
  for (uint64_t index = 0; index < std::min(seen.records_wanted, (log.size() / word - first) / clr_record_words);
       ++index) {
    auto record = value_at<ClrRecord>(log, first + index * clr_record_words);
    if (level == clr_watching || level == clr_history) {
      if (record.site < sites) seen.records.push_back(record);
    } else if (const auto found = tally_of.find(record.site); found != tally_of.end()) {
      ClrRecord& lowest = seen.tallies[found->second].record;
      record.site = lowest.site;
      if (record.item < lowest.item) lowest = record;
    }
  }
  return seen;
}

WorkItem item_of(const ClrRecord& record, const Launch& launch, const Size3& local) {
  WorkItem item{.dimensions = launch.dimensions};
  uint64_t rest = record.item;
  for (uint32_t axis = 0; axis < launch.dimensions; rest /= launch.global[axis++]) {
    item.global[axis] = launch.offset[axis] + rest % launch.global[axis];
    item.group[axis] = rest % launch.global[axis] / std::max<uint64_t>(local[axis], 1);
  }
  return item;
}

}  // namespace clr
