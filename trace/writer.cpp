#include "trace/writer.hpp"

#include <algorithm>
#include <mutex>

#include "trace/frame_store.hpp"
#include "trace/invariant.hpp"
#include "trace/recent_chunks.hpp"

namespace clr {
namespace {

/// Waking another thread for less costs more than it saves.
constexpr uint64_t least_shared_size = 2 * chunk_size;

constexpr uint64_t first_frame_size = 1024;
constexpr uint64_t most_unframed_data = 32U << 10;
constexpr uint64_t most_unframed_data_when_packed = 1U << 20;

}  // namespace

// `records_mutex` guards the journal's records, and its place in the file.
class Writer::State {
 public:
  State(FrameFile::Part part, Effort chosen, WriterThreads shared = {})
      : effort(chosen), threads(std::move(shared)), frames(std::move(part), chosen == Effort::deferred, threads) {}

  /// Needs `records_mutex`.
  CommandNumber append(ByteSpan record) {
    Journal* journal = frames.journal();
    ByteSpan whole = record;
    const Envelope envelope = take_envelope(whole);
    if (journal == nullptr || !journal->fits(record.size()) || (envelope.takes_number() && is_frame_due(*journal)))
      journal = emptied_journal();
    count(envelope);
    if (journal->fits(record.size())) {
      journal->append(record);
    } else {
      write_large_record(record);
    }
    return framed_commands_ + counts_.commands;
  }

  /// Needs `records_mutex`.
  void append_arguments(ArgumentRecords arguments) {
    expect(arguments.bytes.size() <= journal_capacity, "arguments come in runs that fit an empty journal");
    Journal* journal = frames.journal();
    if (journal == nullptr || !journal->fits(arguments.bytes.size())) journal = emptied_journal();
    journal->append_arguments(arguments.bytes);
    counts_.commands += arguments.count;
  }

  /// Needs `records_mutex`.
  Journal* emptied_journal() {
    write_records(frames.journal() != nullptr ? frames.journal()->records() : ByteSpan());
    return frames.journal();
  }

  /// Stores those of some chunks that the trace lacks, in one write. `chunk(index)` gives the bytes of each. A chunk
  /// that comes alone has no hint, and costs its caller least if even the choice of a method is deferred.
  template <class Chunk>
  void store_chunks(std::span<Hash> names, std::atomic<PackingHint>* hint, const Chunk& chunk) {
    FrameBatch batch(effort);
    const bool defers = frames.wants_unpacked_chunks();
    for (size_t index = 0; index < names.size(); ++index) {
      const ByteSpan bytes = chunk(index);
      const Hash name = names[index] = hash_of(bytes);
      const auto is_same = [&](const FrameHeader& header) { return header.content == name; };
      if (chunks.holds(name) || std::ranges::any_of(batch.headers(), is_same)) continue;
      if (hint != nullptr) {
        names[index] =
            batch.add_chunk_of_transfer(bytes, *hint, defers ? FrameBatch::IfSlow::defer : FrameBatch::IfSlow::pack);
      } else {
        names[index] = defers ? batch.add_unpacked(FrameKind::chunk, bytes) : batch.add(FrameKind::chunk, bytes);
      }
    }
    if (batch.headers().empty()) return;
    frames.write_chunks(batch, chunks, records_mutex);
    data_since_records_.fetch_add(batch.bytes().size(), std::memory_order_relaxed);
  }

  const Effort effort;
  SpinLock records_mutex;
  WriterThreads threads;
  FrameStore frames;
  Encoder encoder;
  RecentChunks chunks;

 private:
  /// A file that loses its end loses the records that were not yet in a frame there, and all the data that they name.
  /// So frames keep up with the data, and start small. They end between commands.
  bool is_frame_due(const Journal& journal) const {
    const uint64_t data = data_since_records_.load(std::memory_order_relaxed);
    if (effort == Effort::utmost) return data >= most_unframed_data_when_packed;
    return data >= most_unframed_data || journal.records().size() >= std::max(first_frame_size, framed_bytes_ / 4);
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
    const bool defers = frames.is_spooling() && records.size() <= journal_capacity;
    const auto add = defers ? &FrameBatch::add_unpacked : &FrameBatch::add;
    if (!records.empty()) (batch.*add)(FrameKind::records, records, counts_, oldest_annotated_);
    frames.write_records(batch);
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

Writer::Writer(File file, uint64_t most_bytes, Effort effort)
    : Writer(std::make_unique<State>(
          FrameFile::Part{std::make_shared<File>(std::move(file)), 0, most_bytes / 2 / part_alignment * part_alignment},
          effort)) {}

Writer::~Writer() = default;

std::unique_ptr<Writer> Writer::start_other_part() {
  state_->frames.stop_background_work();
  FrameFile::Part other = state_->frames.part();
  other.begin = other.size - other.begin;
  return std::unique_ptr<Writer>(
      new Writer(std::make_unique<State>(std::move(other), state_->effort, state_->threads)));
}

uint64_t Writer::room() const { return state_->frames.room(); }

void Writer::catch_up() { state_->frames.catch_up(); }

void Writer::end_part() {
  if (!state_->frames.is_spooling()) return seal(Ending::interrupted);
  const std::lock_guard lock(state_->records_mutex);
  state_->emptied_journal();
}

const std::string& Writer::path() const { return state_->frames.file().path(); }

CommandNumber Writer::append(const Record& record) {
  const std::lock_guard lock(state_->records_mutex);
  return state_->append(state_->encoder.encode(record));
}

CommandNumber Writer::append_command(const Command& command) {
  const std::lock_guard lock(state_->records_mutex);
  return state_->append(state_->encoder.encode_command(command));
}

void Writer::append_arguments(ArgumentRecords arguments) {
  const std::lock_guard lock(state_->records_mutex);
  state_->append_arguments(arguments);
}

Hash Writer::store_chunk(ByteSpan bytes) {
  Hash name;
  state_->store_chunks({&name, 1}, nullptr, [&](size_t) { return bytes; });
  return name;
}

Blob Writer::store(const HostRegion& region) {
  const uint64_t size = region.size();
  if (size < least_shared_size) return make_blob(region, [this](size_t, ByteSpan bytes) { return store_chunk(bytes); });
  const size_t count = (size - 1) / chunk_size + 1;
  Blob blob{size, {}, std::vector<Hash>(count)};
  // Large writes are cheaper, and small tasks keep every thread busy to the end.
  const size_t per_task =
      std::clamp<size_t>(count / (4 * state_->threads.for_callers.width()), 1, most_chunks_in_a_write);
  std::atomic<PackingHint> hint;
  state_->threads.for_callers.share((count - 1) / per_task + 1, [&](size_t task) {
    const size_t first = task * per_task;
    Bytes scratch;
    const std::span<Hash> names = std::span(blob.chunks).subspan(first, std::min(per_task, count - first));
    state_->store_chunks(names, &hint, [&](size_t index) {
      const uint64_t begin = (first + index) * chunk_size;
      return region.view({begin, std::min(begin + chunk_size, size)}, scratch);
    });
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
    return state_->threads.for_callers.share(names.size(), import_one);
  for (size_t index = 0; index < names.size(); ++index) import_one(index);
}

void Writer::sync() {
  if (const std::lock_guard lock(state_->records_mutex); state_->frames.journal() != nullptr)
    state_->frames.journal()->sync();
  state_->frames.file().sync();
}

bool Writer::is_busy() {
  return !std::unique_lock(state_->records_mutex, std::try_to_lock) || state_->frames.is_busy();
}

void Writer::seal(Ending ending) {
  const std::lock_guard records_lock(state_->records_mutex);
  if (state_->frames.journal() == nullptr) return;
  state_->emptied_journal();
  state_->frames.seal(ending);
}

void Writer::abandon() { state_->frames.file().close(); }

}  // namespace clr
