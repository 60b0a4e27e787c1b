#include "trace/trace_part.hpp"

#include <cstring>

#include "trace/envelope.hpp"
#include "trace/error.hpp"
#include "trace/index.hpp"
#include "trace/journal.hpp"
#include "trace/packing.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool is_one_record(ByteSpan records) {
  try {
    take_envelope(records);
    return records.empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

TracePart::TracePart(const File& file, uint64_t begin)
    : file_(file), size_(file.size()), begin_(begin), frames_end_(begin + sizeof(FileHeader)) {
  read_header();
  if (header_.ended != 0) ending_ = Ending::complete;
  if (header_.journal_offset != 0) {
    recover();
  } else if (header_.index_offset != 0) {
    if (const std::optional<PlacedFrame> last = frame_at(header_.index_offset)) {
      read_indexes(*last);
    } else {
      ending_ = Ending::truncated;
      scan_frames(header_.index_offset);
    }
  }
  std::sort(chunks_.begin(), chunks_.end());
}

void TracePart::damaged(uint64_t offset, std::string_view what) const {
  // What waits in the spool is moved, and its place used again.
  if (spool_.size() != 0 && file_.is_being_written())
    throw Error(formatted("{} has changed while it was read: wait until its recording has ended", path()));
  throw Error(formatted("{} is damaged at byte {}: {}", path(), offset, what));
}

void TracePart::read_header() {
  if (size_ == 0) throw Error(formatted("{} is empty", path()));
  header_.magic = {};
  const bool whole = file_.read_at(begin_, writable_bytes(header_));
  if (std::memcmp(header_.magic.data(), file_magic.data(), std::min<uint64_t>(size_, file_magic.size())) != 0) {
    if (begin_ != 0) damaged(begin_, "its second part has no header");
    throw Error(formatted("{} is not a clreplay trace", path()));
  }
  if (!whole) damaged(size_, "the file ends inside its header");
  if (header_.version > format_version) {
    throw Error(formatted("{} has format {}, and this clreplay reads formats up to {}: it needs a newer clreplay",
                          path(), header_.version, format_version));
  }
  if (header_.checksum != header_checksum(header_)) damaged(begin_, "the header's checksum is wrong");
}

std::optional<TracePart::PlacedFrame> TracePart::frame_at(uint64_t offset) const {
  PlacedFrame frame{{}, offset};
  if (offset > size_ || !file_.read_at(offset, writable_bytes(frame.header))) return std::nullopt;
  if (frame.header.checksum != header_checksum(frame.header)) damaged(offset, "a frame header's checksum is wrong");
  if (!is_valid(frame.header)) damaged(offset, "a frame header is not valid");
  if (offset + frame.header.size_in_file() > size_) return std::nullopt;
  return frame;
}

TracePart::PlacedFrame TracePart::listed_frame(uint64_t offset, FrameKind kind) const {
  const std::optional<PlacedFrame> frame = frame_at(offset);
  if (!frame || frame->header.kind != kind) damaged(offset, "the index does not match the frames");
  return *frame;
}

void TracePart::add(const IndexEntry& entry, uint64_t& offset) {
  if (entry.kind == FrameKind::chunk) chunks_.push_back({entry.key, offset});
  if (entry.kind == FrameKind::records) {
    blocks_.push_back({framed_commands_ + 1, entry.oldest_annotated, offset});
    framed_commands_ += entry.commands;
  }
  offset += sizeof(FrameHeader) + entry.stored_size;
}

void TracePart::read_indexes(const PlacedFrame& last) {
  std::vector<PlacedFrame> chain{listed_frame(last.offset, FrameKind::index)};
  while (const uint64_t earlier = chain.back().header.refers_back) {
    if (earlier >= chain.back().offset) damaged(chain.back().offset, "an index does not follow the one before it");
    chain.push_back(listed_frame(earlier, FrameKind::index));
  }
  Bytes entries;
  for (auto index = chain.rbegin(); index != chain.rend(); ++index) {
    unpack(*index, entries);
    try {
      for (ByteSpan rest = entries; !rest.empty() && frames_end_ <= index->offset;)
        add(take_index_entry(rest), frames_end_);
    } catch (const Error&) {
      damaged(index->offset, "an index is not valid");
    }
    if (frames_end_ != index->offset) damaged(index->offset, "the index does not match the frames");
    frames_end_ += index->header.size_in_file();
  }
}

void TracePart::scan_frames(uint64_t end) {
  while (frames_end_ < end) {
    std::optional<PlacedFrame> frame;
    try {
      frame = frame_at(frames_end_);
    } catch (const Error&) {
      // With the journal cut off, nothing says where the frames end and the hole before it begins.
      if (ending_ != Ending::truncated || header_.journal_offset == 0) throw;
    }
    if (!frame) return;
    add(IndexEntry::of(frame->header), frames_end_);
  }
  if (frames_end_ != end) damaged(end, "the frames do not end where they should");
}

void TracePart::read_spool(Range spool) {
  if (spool.begin == spool.end) return;
  if (spool.begin < frames_end_ || spool.end < spool.begin || spool.end > header_.journal_offset)
    damaged(header_.journal_offset, "the spool is not where it can be");
  spool_ = spool;
  for (uint64_t offset = spool.begin; offset != spool.end;) {
    const std::optional<PlacedFrame> frame = frame_at(offset);
    if (!frame || offset + frame->header.size_in_file() > spool.end) damaged(offset, "a frame is cut short");
    add(IndexEntry::of(frame->header), offset);
  }
}

void TracePart::recover() {
  std::optional<RecoveredJournal> journal = recover_journal(file_, header_.journal_offset, header_.version);
  if (!journal) {
    ending_ = Ending::truncated;
    // Only the journal tells this part's frames from those of the earlier part that it was written over.
    if (header_.second_part_offset() != 0) damaged(size_, "the file is cut short inside a part that was being written");
    return scan_frames(header_.journal_offset);
  }
  if (!journal->intact) damaged(header_.journal_offset, "the journal's checksum is wrong");
  if (journal->places.last_index != 0) read_indexes(listed_frame(journal->places.last_index, FrameKind::index));
  scan_frames(journal->places.frames_end);
  if (frames_end_ != journal->places.frames_end || frames_end_ > header_.journal_offset)
    damaged(frames_end_, "the frames do not end where they should");
  read_spool(journal->places.spool);
  if (journal->sequence == blocks_.size()) {
    journal_ = std::move(journal->records);
    journal_.resize(journal->checksummed_size);
    blocks_.push_back({framed_commands_ + 1, 1, header_.journal_offset});
    return;
  }
  // The writer can die between making a frame of the journal and emptying it.
  const bool just_framed = !blocks_.empty() && journal->sequence == blocks_.size() - 1 &&
                           (journal->records.empty() || read_block(blocks_.size() - 1) == journal->records);
  if (!just_framed) damaged(header_.journal_offset, "the journal does not follow the frames");
}

void TracePart::read_stored(const PlacedFrame& frame, std::span<uint8_t> into) const {
  if (!file_.read_at(frame.offset + sizeof(FrameHeader), into)) damaged(frame.offset, "a frame is cut short");
}

void TracePart::unpack(const PlacedFrame& frame, Bytes& into) const {
  const auto fetch = [&](std::span<uint8_t> stored) { read_stored(frame, stored); };
  if (!unpack_frame(frame.header, fetch, into)) damaged(frame.offset, "a frame's checksum is wrong");
}

Bytes TracePart::read_block(size_t block) const {
  if (blocks_[block].offset == header_.journal_offset) return journal_;
  const PlacedFrame frame = listed_frame(blocks_[block].offset, FrameKind::records);
  const CommandNumber end = block + 1 < blocks_.size() ? blocks_[block + 1].first_command : framed_commands_ + 1;
  if (frame.header.refers_back != blocks_[block].oldest_annotated ||
      frame.header.counts.commands != end - blocks_[block].first_command) {
    damaged(frame.offset, "the index does not match the frames");
  }
  Bytes records;
  unpack(frame, records);
  if (records.size() > largest_small_frame && !is_one_record(records))
    damaged(frame.offset, "a large frame holds more than one record");
  return records;
}

std::optional<RecordCounts> TracePart::counts_of(size_t block) const {
  if (blocks_[block].offset == header_.journal_offset) return std::nullopt;
  return listed_frame(blocks_[block].offset, FrameKind::records).header.counts;
}

bool TracePart::read_chunk(const Hash& name, Bytes& into) const {
  auto each = std::lower_bound(chunks_.begin(), chunks_.end(), PlacedChunk{name.low, 0});
  for (; each != chunks_.end() && each->key == name.low; ++each) {
    const PlacedFrame frame = listed_frame(each->offset, FrameKind::chunk);
    if (frame.header.content != name) continue;
    unpack(frame, into);
    return true;
  }
  return false;
}

void TracePart::verify() const {
  Bytes stored;
  auto block = blocks_.begin();
  for (uint64_t offset = begin_ + sizeof(FileHeader); offset < std::max(frames_end_, spool_.end);) {
    if (offset == frames_end_) offset = spool_.begin;
    const std::optional<PlacedFrame> frame = frame_at(offset);
    if (!frame) damaged(offset, "a frame is cut short");
    const FrameHeader& header = frame->header;
    if ((header.kind == FrameKind::records && (block == blocks_.end() || block->offset != offset)) ||
        (header.kind == FrameKind::chunk &&
         !std::binary_search(chunks_.begin(), chunks_.end(), PlacedChunk{header.content.low, offset}))) {
      damaged(offset, "the index does not match the frames");
    }
    if (header.kind == FrameKind::records) ++block;
    if (stored.size() < header.stored_size) stored.resize(header.stored_size);
    const std::span<uint8_t> bytes = std::span(stored).first(header.stored_size);
    read_stored(*frame, bytes);
    if (!stored_bytes_intact(header, bytes)) damaged(offset, "a frame's checksum is wrong");
    offset += header.size_in_file();
  }
}

}  // namespace clr
