#include "trace/writer.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "trace/frame_file.hpp"
#include "trace/helper_threads.hpp"

namespace clr {
namespace {

constexpr size_t most_chunks_in_a_write = 8;
/// Waking another thread for less costs more than it saves.
constexpr uint64_t least_shared_size = 2 * chunk_size;

constexpr uint64_t first_frame_size = 1024;
constexpr uint64_t most_unframed_data = 32U << 10;
constexpr uint64_t most_unframed_data_when_packed = 1U << 20;
constexpr size_t longest_short_value = 64;
constexpr size_t longest_short_argument = 2 + 6 * longest_varint + longest_short_value;
static_assert(longest_short_argument - 2 < 0x80, "the length has to fit in one byte");

/// The bytes that Encoder would give, at a fraction of the cost: a driver sets an argument in about 20 ns.
size_t put_short_argument(uint8_t* record, const SetArg& argument, ByteSpan value) {
  uint8_t* end = record + 2;
  const auto put = [&]<class Member>(const Member& member) {
    if constexpr (std::is_same_v<Member, Bytes>) {
      end = put_varint(end, value.size());
      // A copy of a known size is one instruction.
      if (value.size() == 4) {
        std::memcpy(end, value.data(), 4);
      } else {
        std::copy(value.begin(), value.end(), end);
      }
      end += value.size();
    } else {
      end = put_varint(end, static_cast<uint64_t>(member));
    }
  };
  std::apply([&](const auto&... members) { (put(members), ...); }, argument.fields());
  record[0] = SetArg::record_kind;
  record[1] = static_cast<uint8_t>(end - record - 2);
  return static_cast<size_t>(end - record);
}

/// A lock that costs one atomic operation and no call. Its waiters poll, at first eagerly: it is held for nanoseconds,
/// but for the moments when a frame is written.
class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) wait_and_lock();
  }
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_and_lock() {
    for (uint64_t tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
         ++tries) {
      if (tries >= 2000) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  std::atomic<bool> held_{false};
};

/// The names of the chunks met lately: at least the last 8 GiB of full ones. One that is forgotten is stored again.
class RecentChunks {
 public:
  bool holds(const Hash& name) {
    const std::lock_guard lock(mutex_);
    if (newer_.contains(name)) return true;
    if (!older_.contains(name)) return false;
    remember(name);
    return true;
  }
  void add(const Hash& name) {
    const std::lock_guard lock(mutex_);
    remember(name);
  }

 private:
  static constexpr size_t generation_size = 65536;

  void remember(const Hash& name) {
    if (newer_.size() == generation_size) {
      older_.swap(newer_);
      newer_.clear();
    }
    newer_.insert(name);
  }

  std::mutex mutex_;
  std::unordered_set<Hash, HashHasher> newer_;
  std::unordered_set<Hash, HashHasher> older_;
};

}  // namespace

// `records_mutex` guards the journal's records and `frames_mutex` the frames. Moving the journal takes both, in that
// order.
class Writer::State {
 public:
  State(FrameFile::Part part, Effort chosen) : effort(chosen), frames(std::move(part)), room(frames.room()) {}

  /// Needs `records_mutex`.
  CommandNumber append(ByteSpan record) {
    Journal* journal = frames.journal();
    ByteSpan whole = record;
    const Envelope envelope = take_envelope(whole);
    if (journal == nullptr || !journal->fits(record.size()) || (envelope.takes_number() && is_frame_due(*journal)))
      journal = emptied_journal();
    if (envelope.kind == WindowStart::record_kind) {
      const std::lock_guard lock(frames_mutex);
      frames.require_version(format_of_windows);
    }
    count(envelope);
    if (journal->fits(record.size())) {
      journal->append(record);
    } else {
      write_large_record(record);
    }
    return framed_commands_ + counts_.commands;
  }

  /// Needs `records_mutex`.
  void append_argument(const SetArg& argument, ByteSpan value) {
    Journal* journal = frames.journal();
    if (journal != nullptr && value.size() <= longest_short_value && journal->fits(longest_short_argument)) {
      ++counts_.commands;
      return journal->add_argument(put_short_argument(journal->free_space(), argument, value));
    }
    append_any_argument(argument, value);
  }

  /// Needs `records_mutex`.
  Journal* emptied_journal() {
    write_records(frames.journal() != nullptr ? frames.journal()->records() : ByteSpan());
    return frames.journal();
  }

  /// Adds a chunk to the batch unless the trace has it already.
  Hash gather(FrameBatch& batch, ByteSpan bytes) {
    const Hash name = hash_of(bytes);
    const auto is_same = [&](const FrameHeader& header) { return header.content == name; };
    if (chunks.holds(name) || std::any_of(batch.headers().begin(), batch.headers().end(), is_same)) return name;
    return batch.add(FrameKind::chunk, bytes);
  }

  void write_chunks(FrameBatch& batch) {
    if (batch.headers().empty()) return;
    std::unique_lock frames_lock(frames_mutex);
    if (!frames.has_room(batch)) {
      frames_lock.unlock();
      const std::lock_guard records_lock(records_mutex);
      frames_lock.lock();
      frames.make_room(batch);
    }
    // Another thread may have stored the same bytes meanwhile.
    batch.remove_if([&](const FrameHeader& header) { return chunks.holds(header.content); });
    frames.write(batch);
    room = frames.room();
    data_since_records_.fetch_add(batch.bytes().size(), std::memory_order_relaxed);
    for (const FrameHeader& header : batch.headers()) chunks.add(header.content);
  }

  const Effort effort;
  SpinLock records_mutex;
  std::mutex frames_mutex;
  FrameFile frames;
  std::atomic<uint64_t> room;
  Encoder encoder;
  RecentChunks chunks;
  HelperThreads helper_threads;

 private:
  /// A file that loses its end loses the records that were not yet in a frame there, and all the data that they name.
  /// So frames keep up with the data, and start small. They end between commands.
  bool is_frame_due(const Journal& journal) const {
    const uint64_t data = data_since_records_.load(std::memory_order_relaxed);
    if (effort == Effort::utmost) return data >= most_unframed_data_when_packed;
    return data >= most_unframed_data || journal.records().size() >= std::max(first_frame_size, framed_bytes_ / 4);
  }

  [[gnu::noinline]] void append_any_argument(const SetArg& argument, ByteSpan value) {
    SetArg whole = argument;
    whole.value.assign(value.begin(), value.end());
    append(encoder.encode_command(std::move(whole)));
  }

  void count(const Envelope& record) {
    if (record.takes_number()) ++counts_.commands;
    if (record.kind == Launch::record_kind) ++counts_.launches;
    if (!record.is_routine()) ++counts_.notable;
    const CommandNumber annotated = record.is_annotation() ? record.annotated_command() : 0;
    if (annotated != 0 && (oldest_annotated_ == 0 || annotated < oldest_annotated_)) oldest_annotated_ = annotated;
  }

  /// The journal is empty. The record has been counted, and must not stay so if it cannot be written.
  void write_large_record(ByteSpan record) try { write_records(record); } catch (const Error&) {
    counts_ = {};
    throw;
  }

  void write_records(ByteSpan records) {
    FrameBatch batch(effort);
    if (!records.empty()) batch.add(FrameKind::records, records, counts_, oldest_annotated_);
    const std::lock_guard lock(frames_mutex);
    frames.make_room(batch);
    frames.write(batch);
    room = frames.room();
    framed_bytes_ += records.size();
    data_since_records_.store(0, std::memory_order_relaxed);
    framed_commands_ += counts_.commands;
    counts_ = {};
    oldest_annotated_ = 0;
  }

  uint64_t framed_bytes_ = 0;
  std::atomic<uint64_t> data_since_records_{0};
  CommandNumber framed_commands_ = 0;
  RecordCounts counts_;  ///< Of the records since.
  CommandNumber oldest_annotated_ = 0;
};

Writer::Writer(std::unique_ptr<State> state) : state_(std::move(state)) {}

Writer::Writer(File file, Effort effort)
    : Writer(std::make_unique<State>(FrameFile::Part{std::make_shared<File>(std::move(file))}, effort)) {}

Writer::Writer(File file, uint64_t most_bytes)
    : Writer(std::make_unique<State>(
          FrameFile::Part{std::make_shared<File>(std::move(file)), 0, most_bytes / 2 / part_alignment * part_alignment},
          Effort::usual)) {}

Writer::~Writer() = default;

std::unique_ptr<Writer> Writer::start_other_part() const {
  FrameFile::Part other = state_->frames.part();
  other.begin = other.size - other.begin;
  return std::unique_ptr<Writer>(new Writer(std::make_unique<State>(std::move(other), state_->effort)));
}

uint64_t Writer::room() const { return state_->room; }

const std::string& Writer::path() const { return state_->frames.file().path(); }

CommandNumber Writer::append(const Record& record) {
  const std::lock_guard lock(state_->records_mutex);
  return state_->append(state_->encoder.encode(record));
}

CommandNumber Writer::append_command(const Command& command) {
  const std::lock_guard lock(state_->records_mutex);
  return state_->append(state_->encoder.encode_command(command));
}

[[gnu::flatten]] void Writer::append_argument(const SetArg& argument, ByteSpan value) {
  const std::lock_guard lock(state_->records_mutex);
  state_->append_argument(argument, value);
}

Hash Writer::store_chunk(ByteSpan bytes) {
  FrameBatch batch(state_->effort);
  const Hash name = state_->gather(batch, bytes);
  state_->write_chunks(batch);
  return name;
}

Blob Writer::store(const HostRegion& region) {
  const uint64_t size = region.size();
  if (size < least_shared_size) return make_blob(region, [this](size_t, ByteSpan bytes) { return store_chunk(bytes); });
  const size_t count = (size - 1) / chunk_size + 1;
  Blob blob{size, {}, std::vector<Hash>(count)};
  // Large writes are cheaper, and small tasks keep every thread busy to the end.
  const size_t per_task = std::clamp<size_t>(count / (4 * state_->helper_threads.width()), 1, most_chunks_in_a_write);
  state_->helper_threads.share((count - 1) / per_task + 1, [&](size_t task) {
    FrameBatch batch(state_->effort);
    Bytes scratch;
    for (size_t index = task * per_task; index < std::min(count, (task + 1) * per_task); ++index) {
      const Range range{index * chunk_size, std::min((index + 1) * chunk_size, size)};
      blob.chunks[index] = state_->gather(batch, region.view(range, scratch));
    }
    state_->write_chunks(batch);
  });
  return blob;
}

void Writer::import(std::span<const Hash> names, const ChunkSource& source) {
  const auto import_one = [&](size_t index) {
    if (state_->chunks.holds(names[index])) return;
    Bytes bytes;
    if (!source.read_chunk(names[index], bytes)) throw Error("the trace is damaged: data that it refers to is missing");
    store_chunk(bytes);
  };
  if (state_->effort == Effort::utmost && names.size() > 1)
    return state_->helper_threads.share(names.size(), import_one);
  for (size_t index = 0; index < names.size(); ++index) import_one(index);
}

void Writer::sync() {
  if (const std::lock_guard lock(state_->records_mutex); state_->frames.journal() != nullptr)
    state_->frames.journal()->sync();
  state_->frames.file().sync();
}

bool Writer::is_busy() {
  return !std::unique_lock(state_->records_mutex, std::try_to_lock) ||
         !std::unique_lock(state_->frames_mutex, std::try_to_lock);
}

void Writer::seal(Ending ending) {
  const std::lock_guard records_lock(state_->records_mutex);
  if (state_->frames.journal() == nullptr) return;
  state_->emptied_journal();
  const std::lock_guard frames_lock(state_->frames_mutex);
  state_->frames.seal(ending);
}

void Writer::abandon() { state_->frames.file().close(); }

}  // namespace clr
