#include "trace/frame_file.hpp"

#include <algorithm>

#include "trace/index.hpp"
#include "trace/invariant.hpp"

namespace clr {
namespace {

/// A multiple of every page size.
constexpr uint64_t journal_alignment = 64U << 10;
constexpr uint64_t largest_gap = 64U << 20;
constexpr size_t full_index = 32U << 10;

}  // namespace

FrameFile::FrameFile(File file) : file_(std::move(file)) {
  expect(file_.size() <= sizeof(FileHeader), "a new trace holds at most a header");
  write_header({});
  make_room({});
}

void FrameFile::write_header(FileHeader header) {
  header.checksum = header_checksum(header);
  file_.write_at(0, raw_bytes(header));
}

// There is always room for an index as well, whose entries are shorter than the headers that they stand for.
uint64_t FrameFile::room_needed(const FrameBatch& batch) const {
  return frames_end_ + batch.bytes().size() + unindexed_.size() + (batch.headers().size() + 1) * sizeof(FrameHeader);
}

bool FrameFile::has_room(const FrameBatch& batch) const { return journal_ && room_needed(batch) <= journal_->offset(); }

void FrameFile::make_room(const FrameBatch& batch) {
  if (has_room(batch)) return;
  const uint64_t needed = room_needed(batch);
  // The new journal may not overlap the old one, which is in force until the header changes.
  const uint64_t lowest = std::max(needed + std::min(needed / 2, largest_gap), file_.size());
  const uint64_t offset = (lowest + journal_alignment - 1) / journal_alignment * journal_alignment;
  Journal moved(file_, offset, record_frames_, journal());
  moved.set_frames(frames_end_, last_index_);
  write_header({.journal_offset = offset});
  journal_ = std::move(moved);
}

void FrameFile::write(const FrameBatch& batch) {
  if (batch.headers().empty()) return;
  expect(has_room(batch), "frames end before the journal");
  file_.write_at(frames_end_, batch.bytes());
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
  file_.write_at(frames_end_, index.bytes());
  last_index_ = frames_end_;
  frames_end_ += index.bytes().size();
  unindexed_.clear();
  journal()->set_frames(frames_end_, last_index_);
}

void FrameFile::seal(Ending ending) {
  if (!unindexed_.empty() || last_index_ == 0) write_index();
  write_header({.ended = ending == Ending::complete ? 1U : 0U, .index_offset = last_index_});
  journal_.reset();
  file_.truncate(frames_end_);
}

}  // namespace clr
