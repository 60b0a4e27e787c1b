#include "trace/trace_file.hpp"

#include <cstring>

#include "trace/error.hpp"
#include "trace/journal.hpp"
#include "trace/text.hpp"

namespace clr {

TraceFile::TraceFile(const std::string& path) : file_(File::open_to_read(path)), size_(file_.size()) {
  read_header();
  if (header_.ended != 0) ending_ = Ending::complete;
  if (header_.journal_offset != 0) {
    recover();
  } else if (header_.index_offset != 0 && !read_index()) {
    ending_ = Ending::truncated;
    walk_frames(header_.index_offset);
  }
}

void TraceFile::damaged(uint64_t offset, std::string_view what) const {
  throw Error(formatted("{} is damaged at byte {}: {}", path(), offset, what));
}

void TraceFile::damaged_block(size_t block, std::string_view what) const {
  const size_t frame = blocks_[block].frame;
  damaged(frame < frames_.size() ? frames_[frame].offset : header_.journal_offset, what);
}

void TraceFile::read_header() {
  if (size_ == 0) throw Error(formatted("{} is empty", path()));
  header_.magic = {};
  const bool whole = file_.read_at(0, writable_bytes(header_));
  if (std::memcmp(header_.magic.data(), file_magic.data(), std::min<uint64_t>(size_, file_magic.size())) != 0) {
    throw Error(formatted("{} is not a clreplay trace", path()));
  }
  if (!whole) damaged(size_, "the file ends inside its header");
  if (header_.version > format_version) {
    throw Error(formatted("{} has format {}, and this clreplay reads formats up to {}: it needs a newer clreplay",
                          path(), header_.version, format_version));
  }
  if (header_.checksum != header_checksum(header_)) damaged(0, "the header's checksum is wrong");
}

void TraceFile::check(const PlacedFrame& frame) const {
  const FrameHeader& header = frame.header;
  if (header.checksum != header_checksum(header)) damaged(frame.offset, "a frame header's checksum is wrong");
  const uint64_t largest = header.kind == FrameKind::chunk ? chunk_size : largest_frame;
  if (header.kind < FrameKind::records || header.kind > FrameKind::index || header.packing > Packing::shuffled_zstd ||
      header.raw_size > largest || header.stored_size > header.raw_size) {
    damaged(frame.offset, "a frame header is not valid");
  }
}

std::optional<TraceFile::PlacedFrame> TraceFile::frame_at(uint64_t offset) const {
  PlacedFrame frame{{}, offset};
  if (offset > size_ || !file_.read_at(offset, writable_bytes(frame.header))) return std::nullopt;
  check(frame);
  if (offset + sizeof(FrameHeader) + frame.header.stored_size > size_) return std::nullopt;
  return frame;
}

void TraceFile::add(const PlacedFrame& frame) {
  if (frame.header.kind == FrameKind::index) damaged(frame.offset, "an index stands among the frames");
  if (frame.header.kind == FrameKind::chunk) {
    chunks_.emplace(frame.header.content, frames_.size());
  } else {
    blocks_.push_back({framed_commands_ + 1, frame.header.oldest_annotated, frames_.size()});
    framed_commands_ += frame.header.commands;
  }
  frames_.push_back(frame);
}

bool TraceFile::read_index() {
  const std::optional<PlacedFrame> index = frame_at(header_.index_offset);
  if (!index) return false;
  Bytes headers;
  unpack(*index, headers);
  uint64_t offset = sizeof(FileHeader);
  for (size_t at = 0; at + sizeof(FrameHeader) <= headers.size(); at += sizeof(FrameHeader)) {
    PlacedFrame frame{{}, offset};
    std::memcpy(&frame.header, &headers[at], sizeof(FrameHeader));
    check(frame);
    add(frame);
    offset += sizeof(FrameHeader) + frame.header.stored_size;
  }
  if (index->header.kind != FrameKind::index || offset != index->offset) {
    damaged(index->offset, "the index does not match the frames");
  }
  return true;
}

void TraceFile::walk_frames(uint64_t end) {
  uint64_t offset = sizeof(FileHeader);
  while (offset < end) {
    std::optional<PlacedFrame> frame;
    try {
      frame = frame_at(offset);
    } catch (const Error&) {
      // With the journal cut off, nothing says where the frames end and the hole before it begins.
      if (ending_ != Ending::truncated || header_.journal_offset == 0) throw;
    }
    if (!frame) return;
    add(*frame);
    offset += sizeof(FrameHeader) + frame->header.stored_size;
  }
  if (offset != end) damaged(end, "the frames do not end where they should");
}

void TraceFile::recover() {
  std::optional<RecoveredJournal> journal = recover_journal(file_, header_.journal_offset);
  if (!journal) {
    ending_ = Ending::truncated;
    return walk_frames(header_.journal_offset);
  }
  if (!journal->intact) damaged(header_.journal_offset, "the journal's checksum is wrong");
  walk_frames(journal->header.frames_end);
  if (journal->header.sequence == blocks_.size()) {
    journal_ = std::move(journal->records);
    blocks_.push_back({framed_commands_ + 1, 1, frames_.size()});
    return;
  }
  // The writer can die between making a frame of the journal and emptying it.
  const bool just_framed = journal->header.sequence + 1 == blocks_.size() &&
                           (journal->records.empty() || frames_.back().header.content == hash_of(journal->records));
  if (!just_framed) damaged(header_.journal_offset, "the journal does not follow the frames");
}

Bytes TraceFile::stored_bytes(const PlacedFrame& frame) const {
  Bytes stored(frame.header.stored_size);
  if (!file_.read_at(frame.offset + sizeof(FrameHeader), stored)) damaged(frame.offset, "a frame is cut short");
  return stored;
}

void TraceFile::unpack(const PlacedFrame& frame, Bytes& into) const {
  Bytes stored = stored_bytes(frame);
  if (!unpack_frame(frame.header, stored, into)) damaged(frame.offset, "a frame's checksum is wrong");
}

Bytes TraceFile::read_block(size_t block) const {
  const size_t frame = blocks_[block].frame;
  if (frame == frames_.size()) return journal_;
  Bytes records;
  unpack(frames_[frame], records);
  return records;
}

bool TraceFile::read_chunk(const Hash& name, Bytes& into) const {
  const auto found = chunks_.find(name);
  if (found == chunks_.end()) return false;
  unpack(frames_[found->second], into);
  return true;
}

void TraceFile::verify() const {
  for (const PlacedFrame& frame : frames_) {
    const std::optional<PlacedFrame> in_place = frame_at(frame.offset);
    if (!in_place || in_place->header.checksum != frame.header.checksum ||
        !stored_bytes_intact(frame.header, stored_bytes(frame))) {
      damaged(frame.offset, "a frame's checksum is wrong");
    }
  }
}

}  // namespace clr
