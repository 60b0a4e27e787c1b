#include "layer/host_watch.hpp"

#include <cstring>
#include <utility>

#include "layer/output_file.hpp"
#include "layer/pending.hpp"
#include "layer/per_process.hpp"
#include "layer/recorder.hpp"

namespace clr::layer {
namespace {

/// Larger memory is compared once between synchronisations rather than before every command.
constexpr uint64_t always_compared = 64U << 10;
constexpr uint64_t skip_block = 256;
/// More than this goes into further records, so that gathering them takes bounded memory.
constexpr size_t most_bytes_in_a_store = 8U << 20;
constexpr size_t most_ranges_in_a_store = 256U << 10;

bool same_word(const uint8_t* left, const uint8_t* right, uint64_t size) {
  // A known size makes the comparison one instruction.
  return (size == 4 ? std::memcmp(left, right, 4) : std::memcmp(left, right, size)) == 0;
}

/// Adds up the time that goes into host pointers, and warns once that is most of the run's.
class ScanTimer {
 public:
  explicit ScanTimer(HostWatch::Kind kind) : counts_(kind == HostWatch::Kind::host_pointer) {}
  ScanTimer(const ScanTimer&) = delete;
  ScanTimer& operator=(const ScanTimer&) = delete;
  ~ScanTimer() {
    if (!counts_) return;
    const Clock::time_point now = Clock::now();
    const Clock::duration spent(total_.ticks += (now - start_).count());
    if (spent < std::chrono::seconds(2) || 2 * spent < now - total_.since || total_.has_warned.exchange(true)) return;
    tell_user(
        "warning: most of the time goes into looking for stores to CL_MEM_USE_HOST_PTR memory; if the application "
        "always maps that memory before it writes there, record with --host-stores ignore");
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Total {
    Clock::time_point since = Clock::now();
    std::atomic<Clock::rep> ticks{0};
    std::atomic<bool> has_warned{false};
  };

  bool counts_;
  Total& total_ = per_process<Total>();
  Clock::time_point start_ = Clock::now();
};

}  // namespace

HostWatch::HostWatch(Id id, const HostRegion& region, Kind kind, const CreateImage* image)
    : id_(id), region_(region), kind_(kind), is_image_(image != nullptr) {
  if (capturing()) start_copy();
}

void HostWatch::start_copy() {
  if (!copy_) copy_.emplace(region_);
  if (kind_ == Kind::host_pointer && options().host_stores == HostStores::automatic) copy_->follow_pages();
  // A host pointer's first content is its creation's upload. For the others a replay starts with different bytes, so
  // the first scan records them all.
  has_copy_ = kind_ == Kind::host_pointer;
  if (has_copy_) copy_->refresh({0, region_.size()});
}

bool HostWatch::is_active() const { return copy_ && capturing(); }

void HostWatch::resume() {
  const std::lock_guard lock(mutex_);
  if (!retired_) start_copy();
  unreported_writers_.clear();
  unreported_.reset();
  unrefreshed_.reset();
  host_pointer_.forget_results();
}

void HostWatch::record_copy() {
  const std::lock_guard lock(mutex_);
  if (!is_active() || kind_ == Kind::host_pointer) return;
  if (!has_copy_) return record_stores();
  for (Range range; range.end < region_.size();) {
    range = {range.end, std::min(range.end + most_bytes_in_a_store, region_.size())};
    Blob upload = copy_->store_part(range);
    emit_payload(emit(HostStore{id_, {range}}), PayloadRole::upload, std::move(upload));
  }
}

void HostWatch::scan_if_due(Range range) {
  const std::lock_guard lock(mutex_);
  if (!is_active()) return;
  if (kind_ == Kind::fine_grained && idle_ranges() != std::vector<Range>{{0, region_.size()}}) {
    note(NoteKind::warning,
         "commands on fine-grained memory were enqueued while others were still writing to it: if the host "
         "stored there meanwhile, the trace lacks that");
  }
  const uint64_t now = synchronisation_count();
  // A kernel may follow pointers to any part of fine-grained memory, and the first scan of other kinds is their copy.
  if (kind_ != Kind::host_pointer) range = {0, region_.size()};
  // The range is widened to whole blocks, so that no word is cut in two.
  range = {range.begin / skip_block * skip_block, (range.end + skip_block - 1) / skip_block * skip_block};
  if (scanned_at_ == now && scanned_.covers(range) && region_.size() > always_compared) return;
  scanned_at_ = now;
  scanned_ = range;
  record_stores(range);
}

void HostWatch::scan() {
  const std::lock_guard lock(mutex_);
  record_stores();
}

void HostWatch::scan_before_setting(const UserEvents& user_events) {
  for (const std::shared_ptr<UserEvent>& user_event : user_events.all()) {
    const std::lock_guard lock(user_event->mutex);
    const auto is_this = [this](const std::weak_ptr<HostWatch>& each) { return each.lock().get() == this; };
    if (std::none_of(user_event->watches.begin(), user_event->watches.end(), is_this))
      user_event->watches.push_back(weak_from_this());
  }
}

bool HostWatch::has_running_writer() const {
  return std::ranges::any_of(writers_, [](const WatchedWrite* each) { return !each->user_events.any_unset(); });
}

std::vector<Range> HostWatch::idle_ranges() const {
  if (kind_ == Kind::migrating && has_running_writer()) return {};
  std::vector<Range> busy;
  for (const WatchedWrite* writer : writers_) {
    if (writer->user_events.any_unset()) continue;
    if (writer->range.size() == region_.size()) return {};
    busy.push_back(writer->range);
  }
  std::sort(busy.begin(), busy.end(), [](const Range& left, const Range& right) { return left.begin < right.begin; });
  busy.push_back({region_.size(), region_.size()});
  std::vector<Range> idle;
  uint64_t at = 0;
  for (const Range& range : busy) {
    if (at < range.begin) idle.push_back({at, range.begin});
    at = std::max(at, range.end);
  }
  return idle;
}

// Whole words are recorded: another device's result may differ in just the bytes that this store left as they were.
// Fine-grained memory may hold pointers, which must stay whole to be relocated.
void HostWatch::collect_changes(Range range, uint8_t* copy, HostStore& stores, Bytes& data) {
  const uint64_t word = is_allocation() ? 8 : 4;
  region_.rows.for_each_piece(range, [&](uint64_t offset, uint64_t packed, uint64_t length) {
    const uint8_t* now = region_.base + offset;
    uint8_t* before = copy + (packed - range.begin);
    const auto word_at = [&](uint64_t at) { return std::min(word - ((packed + at) & (word - 1)), length - at); };
    for (uint64_t done = 0; done < length;) {
      const uint64_t block = std::min(skip_block, length - done);
      if (has_copy_ && (packed + done) % skip_block == 0 && std::memcmp(now + done, before + done, block) == 0) {
        done += block;
        continue;
      }
      const uint64_t first = done;
      while (done < length && data.size() + (done - first) < most_bytes_in_a_store &&
             !(has_copy_ && same_word(now + done, before + done, word_at(done)))) {
        done += word_at(done);
      }
      if (done == first) {
        done += word_at(done);
        continue;
      }
      std::memcpy(before + first, now + first, done - first);
      data.insert(data.end(), before + first, before + done);
      if (stores.ranges.empty() || stores.ranges.back().end != packed + first)
        stores.ranges.push_back({packed + first});
      stores.ranges.back().end = packed + done;
      if (data.size() >= most_bytes_in_a_store || stores.ranges.size() >= most_ranges_in_a_store)
        emit_stores(stores, data);
    }
  });
}

void HostWatch::record_stores(Range range) {
  if (!is_active()) return;
  HostStore stores{id_, {}};
  Bytes data;
  const auto pieces = has_copy_ ? Shadow::Pieces::changed : Shadow::Pieces::all;
  const ScanTimer timer(kind_);
  for (const Range& idle : idle_ranges()) {
    if (!idle.overlaps(range)) continue;
    copy_->visit({std::max(idle.begin, range.begin), std::min(idle.end, range.end)}, pieces,
                 [&](Range piece, uint8_t* copy) { collect_changes(piece, copy, stores, data); });
  }
  has_copy_ = true;
  if (!data.empty()) emit_stores(stores, data);
}

void HostWatch::emit_stores(HostStore& stores, Bytes& data) const {
  Blob upload = store({data.data(), data.size()});
  emit_payload(emit(stores), PayloadRole::upload, std::move(upload));
  stores.ranges.clear();
  data.clear();
  if (kind_ == Kind::host_pointer) {
    note(NoteKind::warning,
         "the application changed CL_MEM_USE_HOST_PTR memory without mapping it, which is not portable: a device that "
         "keeps its own copy never sees such a store, and a replay repeats it as it was");
  } else if (kind_ == Kind::mapping) {
    note(NoteKind::warning,
         "the device used memory while it was mapped for writing, which is not portable: a replay repeats the host's "
         "stores to the mapping as they were");
  }
}

void HostWatch::refresh_after_write(Range range) {
  const ScanTimer timer(kind_);
  if (kind_ == Kind::host_pointer && host_pointer_.awaits_proof() && !place_.has_been_read_into()) {
    if (refresh_and_tell_change(range)) host_pointer_.prove_shared();
  } else {
    copy_->refresh(range);
  }
}

bool HostWatch::refresh_and_tell_change(Range range) {
  bool has_changed = false;
  copy_->visit(range, Shadow::Pieces::changed, [&](Range piece, uint8_t* copy) {
    region_.rows.for_each_piece(piece, [&](uint64_t offset, uint64_t packed, uint64_t length) {
      uint8_t* before = copy + (packed - piece.begin);
      if (std::memcmp(before, region_.base + offset, length) == 0) return;
      std::memcpy(before, region_.base + offset, length);
      has_changed = true;
    });
  });
  return has_changed;
}

void HostWatch::retire() {
  const std::lock_guard lock(mutex_);
  retired_ = true;
  copy_.reset();
}

}  // namespace clr::layer
