#include "trace/writer.hpp"

#include <algorithm>

#include "trace/error.hpp"

namespace clr {
namespace {

/// A multiple of every page size.
constexpr uint64_t journal_alignment = 64U << 10;
constexpr uint64_t largest_gap = 64U << 20;

}  // namespace

Writer::Writer(File file) : file_(std::move(file)) {
  write_file_header(0, 0);
  make_room(0);
}

void Writer::write_file_header(uint64_t journal_offset, uint64_t index_offset, bool ended) {
  FileHeader header;
  header.ended = ended ? 1 : 0;
  header.journal_offset = journal_offset;
  header.index_offset = index_offset;
  header.checksum = header_checksum(header);
  file_.write_at(0, raw_bytes(header));
}

// The journal stays ahead of the frames, across a hole, so that sealing gives its space back by truncation.
void Writer::make_room(uint64_t frame_bytes) {
  const uint64_t needed = frames_end_ + frame_bytes;
  if (journal_ && needed <= journal_->offset()) return;
  // The new journal may overlap neither the old one nor an old index: each is in force until the header changes.
  const uint64_t lowest = std::max(needed + std::min(needed / 2, largest_gap), file_.size());
  const uint64_t offset = (lowest + journal_alignment - 1) / journal_alignment * journal_alignment;
  Journal moved(file_, offset, frames_end_, record_frames_, journal_ ? &*journal_ : nullptr);
  write_file_header(offset, 0);
  journal_ = std::move(moved);
}

void Writer::write_frame(Frame frame) {
  frame.header.checksum = header_checksum(frame.header);
  const uint64_t size = sizeof(FrameHeader) + frame.stored.size();
  make_room(size);
  file_.write_at(frames_end_, raw_bytes(frame.header), frame.stored);
  frames_end_ += size;
  frames_.push_back(frame.header);
  journal_->set_frames_end(frames_end_);
}

void Writer::write_records(ByteSpan records) {
  if (records.empty()) return;
  if (records.size() > largest_frame) throw Error("a record is too large for the trace format");
  Frame frame = pack_frame(FrameKind::records, {records.begin(), records.end()});
  frame.header.commands = static_cast<uint32_t>(commands_ - framed_commands_);
  frame.header.oldest_annotated = oldest_annotated_;
  write_frame(std::move(frame));
  journal_->restart(++record_frames_);
  framed_commands_ = commands_;
  oldest_annotated_ = 0;
}

CommandNumber Writer::append(const Record& record) {
  const std::lock_guard lock(mutex_);
  if (!journal_) make_room(0);
  const ByteSpan bytes = encoder_.encode(record);
  if (!journal_->fits(bytes.size())) write_records(journal_->records());
  if (takes_number(record)) ++commands_;
  const CommandNumber annotated = annotated_command(record);
  if (annotated != 0 && (oldest_annotated_ == 0 || annotated < oldest_annotated_)) oldest_annotated_ = annotated;
  if (journal_->fits(bytes.size())) {
    journal_->append(bytes);
  } else {
    write_records(bytes);
  }
  return commands_;
}

bool Writer::holds(const Hash& name) {
  const std::lock_guard lock(mutex_);
  return chunks_.contains(name);
}

Hash Writer::store_chunk(ByteSpan bytes) {
  if (const Hash name = hash_of(bytes); holds(name)) return name;
  // The name comes from a copy, since a device or another thread may be changing the original.
  Frame frame = pack_frame(FrameKind::chunk, {bytes.begin(), bytes.end()});
  const Hash name = frame.header.content;
  const std::lock_guard lock(mutex_);
  if (!chunks_.contains(name)) {
    write_frame(std::move(frame));
    chunks_.insert(name);
  }
  return name;
}

Blob Writer::store(const HostRegion& region) {
  return make_blob(region, [this](size_t, ByteSpan bytes) { return store_chunk(bytes); });
}

void Writer::import(const Blob& blob, const ChunkSource& source) {
  Bytes bytes;
  for (const Hash& name : blob.chunks) {
    if (holds(name)) continue;
    if (!source.read_chunk(name, bytes)) throw Error("the trace is damaged: data that it refers to is missing");
    store_chunk(bytes);
  }
}

void Writer::sync() {
  const std::lock_guard lock(mutex_);
  file_.sync();
}

void Writer::seal(bool ended_in_order) {
  const std::lock_guard lock(mutex_);
  if (!journal_) return;
  write_records(journal_->records());
  Frame index = pack_frame(FrameKind::index, copy_bytes(frames_.data(), frames_.size() * sizeof(FrameHeader)));
  index.header.checksum = header_checksum(index.header);
  const uint64_t size = sizeof(FrameHeader) + index.stored.size();
  make_room(size);
  file_.write_at(frames_end_, raw_bytes(index.header), index.stored);
  write_file_header(0, frames_end_, ended_in_order);
  journal_.reset();
  file_.truncate(frames_end_ + size);
}

}  // namespace clr
