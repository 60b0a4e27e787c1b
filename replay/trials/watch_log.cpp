#include "replay/trials/watch_log.hpp"

#include <bit>

namespace clr {
namespace {

uint64_t header_words(const Watched& code) { return code.first_part_word() + code.part_words(); }

uint64_t size_of(const NamedMemory& memory, const Work& launch) {
  if (!memory.argument) return memory.size;
  for (const Access& access : launch.effects.accesses) {
    if (access.argument == memory.argument) return access.memory->offset + access.memory->size - access.pointer;
  }
  const auto set = launch.kernel->arguments.find(*memory.argument);
  return set != launch.kernel->arguments.end() && memory.space == AddressSpace::local ? set->second.amount : 0;
}

}  // namespace

Size3 ItemBox::id(size_t item) const {
  return {origin[0] + item % extent[0], origin[1] + item / extent[0] % extent[1],
          origin[2] + item / extent[0] / extent[1]};
}

std::optional<size_t> ItemBox::index_of(const Size3& id) const {
  size_t index = 0;
  for (size_t axis = 3; axis-- > 0;) {
    if (id[axis] - origin[axis] >= extent[axis]) return std::nullopt;
    index = index * extent[axis] + id[axis] - origin[axis];
  }
  return index;
}

// A record that starts in the window may end beyond it, and those that start elsewhere go behind that.
uint64_t WatchPlan::area(const Watched& code) const {
  return header_words(code) + window + uint64_t{3} * clr_dump_words;
}

Bytes WatchPlan::encoded(const Watched& code, uint64_t forced_area) const {
  std::vector<uint64_t> words(clr_plan_items + 2 * (items.size() + 1));
  std::ranges::copy(items.origin, &words[clr_plan_origin]);
  std::ranges::copy(items.extent, &words[clr_plan_extent]);
  words[clr_plan_area] = area(code);
  words[clr_plan_window] = window;
  words[clr_plan_forced_area] = forced_area;
  words[clr_plan_turn] = turn;
  words[clr_plan_shift] = shift;
  words[clr_plan_keeps_ends] = keeps_ends ? 1 : 0;
  for (size_t item = 0; item < starts.size(); ++item) words[clr_plan_items + 2 * item] = starts[item];
  for (size_t item = 0; item < forced.size(); ++item) words[clr_plan_items + 2 * item + 1] = forced[item];
  return copy_bytes(words.data(), words.size() * sizeof(uint64_t));
}

WatchLog::WatchLog(const Watched& code, WatchPlan plan, const Work& launch, Bytes log)
    : code_(&code),
      plan_(std::move(plan)),
      area_(plan_.area(code)),
      log_(std::move(log)),
      entries_(plan_.items.size()) {
  log_.resize(plan_.log_bytes(code));
  for (const NamedMemory& memory : code.memories) memory_sizes_.push_back(size_of(memory, launch));
}

uint32_t WatchLog::word_at(uint64_t index) const {
  uint32_t word = 0;
  std::memcpy(&word, &log_[index * sizeof word], sizeof word);
  return word;
}

uint64_t WatchLog::window_of(size_t item) const { return item * area_ + header_words(*code_) + clr_dump_words; }

const std::vector<WatchLog::Entry>& WatchLog::entries(size_t item) const {
  if (entries_[item]) return *entries_[item];
  std::vector<Entry>& entries = entries_[item].emplace();
  const uint64_t start = window_of(item);
  uint32_t barriers = word_at(item * area_ + clr_barriers_before_window);
  uint32_t at = 0;
  // The window may start within a record, which is then not in it.
  while (at < std::min<uint64_t>(clr_dump_words, plan_.window) && word_at(start + at) == 0) ++at;
  while (at < plan_.window) {
    const uint32_t site = word_at(start + at) ^ clr_tag_mark;
    if (site >= code_->sites.size()) break;
    entries.push_back({site, at, barriers});
    barriers += code_->sites[site].kind == StepKind::barrier ? 1 : 0;
    at += 1 + code_->sites[site].logged.words();
  }
  // A compiler can get the watches themselves wrong.
  for (; at < plan_.window; ++at) {
    if (word_at(start + at) != 0) throw Error("the device has left a gap in the log of its steps");
  }
  return entries;
}

bool WatchLog::overflows() const {
  for (size_t item = 0; item < plan_.items.size(); ++item) {
    const std::vector<Entry>& all = entries(item);
    if (!all.empty() && all.back().at + 1 + code_->sites[all.back().site].logged.words() >= plan_.window) return true;
  }
  return false;
}

ByteSpan WatchLog::value(size_t item, const Entry& entry) const {
  return bytes_at(window_of(item) + entry.at + 1, code_->sites[entry.site].logged);
}

bool WatchLog::has(size_t item, const Entry& entry) const {
  return entry.at < plan_.window && word_at(window_of(item) + entry.at) == (clr_tag_mark | entry.site);
}

ByteSpan WatchLog::value(size_t item, const Part& part) const {
  const uint64_t record = item * area_ + code_->first_part_word() + part.word;
  return word_at(record) != 0 ? bytes_at(record + 1, part.logged) : ByteSpan();
}

// One memory may end where the next starts, and a pointer to its end is then taken for the start of that.
std::optional<NamedAddress> WatchLog::resolve(size_t item, AddressSpace space, ByteSpan address) const {
  const uint64_t wanted = Scalar{ScalarKind::unsigned_integer, 8}.bits(address.data());
  for (size_t memory = 0; memory < memory_sizes_.size(); ++memory) {
    const uint64_t offset = wanted - long_at(item * area_ + clr_header_addresses + 2 * memory);
    if (code_->memories[memory].space == space && offset < memory_sizes_[memory]) return NamedAddress{memory, offset};
  }
  return std::nullopt;
}

Bytes WatchLog::changed(const std::function<bool(size_t, const Entry&, std::span<uint8_t>)>& change) const {
  Bytes log = log_;
  for (size_t item = 0; item < plan_.items.size(); ++item) {
    for (const Entry& entry : entries(item)) {
      uint8_t* record = &log[(window_of(item) + entry.at) * sizeof(uint32_t)];
      if (!change(item, entry, {record + sizeof(uint32_t), code_->sites[entry.site].logged.type.size}))
        std::memset(record, 0, sizeof(uint32_t));
    }
  }
  return log;
}

WatchLog::Digest WatchLog::digest(size_t item, uint64_t stretch) const {
  const uint64_t at = window_of(item) + 2 * code_->sites.size() + stretch * clr_digest_words;
  return {word_at(at), word_at(at + 1), std::bit_cast<float>(word_at(at + 2)), std::bit_cast<float>(word_at(at + 3))};
}

std::vector<WatchLog::End> WatchLog::ends(size_t item) const {
  constexpr uint64_t slots = clr_first_turns + clr_last_turns;
  const uint64_t words = code_->words_of_end();
  std::vector<End> all;
  for (uint64_t slot = 0; slot < code_->sites.size() * slots; ++slot) {
    const uint64_t at = window_of(item) + 2 * code_->sites.size() + slot * words;
    const auto site = static_cast<uint32_t>(slot / slots);
    if (long_at(at) != 0) all.push_back({long_at(at), site, bytes_at(at + 2, code_->sites[site].logged)});
  }
  // The device has doubled the numbers, to put an internal step after the one whose number it shares.
  std::ranges::sort(all, {}, &End::step);
  for (End& end : all) end.step /= 2;
  return all;
}

}  // namespace clr
