#include "trace/frame_file.hpp"

#include <algorithm>

#include "trace/index.hpp"
#include "trace/invariant.hpp"

namespace clr {
namespace {

constexpr uint64_t largest_gap = 64U << 20;
constexpr size_t full_index = 32U << 10;

}  // namespace

FrameFile::FrameFile(Part part)
    : part_(std::move(part)),
      version_(part_.size != 0 ? format_of_windows : format_of_whole_runs),
      frames_end_(part_.begin + sizeof(FileHeader)) {
  expect(part_.size != 0 || file().size() <= sizeof(FileHeader), "a new trace holds at most a header");
  write_header({});
  make_room({});
}

void FrameFile::write_header(FileHeader header) {
  header.version = version_;
  header.second_part = static_cast<uint32_t>(part_.size / part_alignment);
  header.checksum = header_checksum(header);
  file().write_at(part_.begin, raw_bytes(header));
}

void FrameFile::require_version(uint32_t version) {
  if (version <= version_) return;
  version_ = version;
  write_header({.journal_offset = journal_->offset()});
}

uint64_t FrameFile::room() const {
  const uint64_t end = part_.begin + part_.size - journal_size;
  return end - std::min(end, room_needed({}));
}

// There is always room for an index as well, whose entries are shorter than the headers that they stand for.
uint64_t FrameFile::room_needed(const FrameBatch& batch) const {
  return frames_end_ + batch.bytes().size() + unindexed_.size() + (batch.headers().size() + 1) * sizeof(FrameHeader);
}

bool FrameFile::has_room(const FrameBatch& batch) const { return journal_ && room_needed(batch) <= journal_->offset(); }

// The new journal may not overlap the old one, which is in force until the header changes.
uint64_t FrameFile::next_journal_offset(uint64_t needed) {
  const uint64_t taken = journal_ ? journal_->offset() + journal_size : 0;
  const uint64_t lowest = std::max(needed + std::min((needed - part_.begin) / 2, largest_gap), taken);
  const uint64_t offset = (lowest + part_alignment - 1) / part_alignment * part_alignment;
  if (part_.size == 0) return offset;
  const uint64_t last_place = part_.begin + part_.size - journal_size;
  if (needed > last_place) throw PartIsFull();
  return offset + journal_size > last_place ? last_place : offset;
}

void FrameFile::make_room(const FrameBatch& batch) {
  if (has_room(batch)) return;
  const uint64_t offset = next_journal_offset(room_needed(batch));
  Journal moved(file(), offset, record_frames_, journal());
  moved.set_frames(frames_end_, last_index_);
  write_header({.journal_offset = offset});
  journal_ = std::move(moved);
}

void FrameFile::write(const FrameBatch& batch) {
  if (batch.headers().empty()) return;
  expect(has_room(batch), "frames end before the journal");
  file().write_at(frames_end_, batch.bytes());
  for (const FrameHeader& header : batch.headers()) put_index_entry(unindexed_, IndexEntry::of(header));
  frames_end_ += batch.bytes().size();
  journal()->set_frames(frames_end_, last_index_);
  if (batch.headers().back().kind == FrameKind::records) {
    ++record_frames_;
    journal()->restart(record_frames_);
  }
  if (unindexed_.size() >= full_index) write_index();
}

void FrameFile::write_index() {
  FrameBatch index;
  index.add(FrameKind::index, unindexed_, {}, last_index_);
  expect(journal_ && frames_end_ + index.bytes().size() <= journal_->offset(), "there is always room for an index");
  file().write_at(frames_end_, index.bytes());
  last_index_ = frames_end_;
  frames_end_ += index.bytes().size();
  unindexed_.clear();
  journal()->set_frames(frames_end_, last_index_);
}

void FrameFile::seal(Ending ending) {
  if (!unindexed_.empty() || last_index_ == 0) write_index();
  write_header({.ended = ending == Ending::complete ? 1U : 0U, .index_offset = last_index_});
  journal_.reset();
  // The other part may lie beyond this one. While the two take turns, the space is about to be used again.
  const bool ends_file = ending == Ending::complete && file().size() <= part_.begin + part_.size;
  if (part_.size == 0 || ends_file) file().truncate(frames_end_);
}

}  // namespace clr
