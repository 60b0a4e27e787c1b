#include "trace/frame_file.hpp"

#include <algorithm>

#include "trace/index.hpp"
#include "trace/invariant.hpp"

namespace clr {
namespace {

constexpr uint64_t largest_gap = 64U << 20;
constexpr uint64_t gap_before_spool = FrameFile::largest_move + (7U << 20);
constexpr uint64_t allocation_step = 8U << 20;
constexpr size_t full_index = 32U << 10;

}  // namespace

FrameFile::FrameFile(Part part) : part_(std::move(part)), places_{part_.begin + sizeof(FileHeader)} {
  expect(part_.size != 0 || file().size() <= sizeof(FileHeader), "a new trace holds at most a header");
  write_header({});
  make_room({}, Lane::in_place);
}

void FrameFile::write_header(FileHeader header) {
  header.second_part = static_cast<uint32_t>(part_.size / part_alignment);
  header.checksum = header_checksum(header);
  file().write_at(part_.begin, raw_bytes(header));
}

void FrameFile::write_frames(uint64_t offset, const FrameBatch& batch, Lane lane) {
  uint64_t& allocated_end = allocated_ends_[static_cast<size_t>(lane)];
  if (offset >= std::max(allocated_end, allocation_step)) {
    allocated_end = std::min(offset + allocation_step, journal_->offset());
    file().expect_writes({offset, allocated_end});
  }
  file().write_at(offset, batch.bytes());
}

uint64_t FrameFile::room() const {
  return last_journal_offset() - std::min(last_journal_offset(), end_in_place({}) + places_.spool.size());
}

bool FrameFile::can_spool(uint64_t bytes) const {
  return part_.size == 0 || spool_to_extend().end + bytes <= last_journal_offset();
}

// There is always room for an index as well, whose entries are shorter than the headers that they stand for.
uint64_t FrameFile::end_in_place(const FrameBatch& batch) const {
  return places_.frames_end + batch.bytes().size() + unindexed_.size() +
         (batch.headers().size() + spooled_frames_ + 1) * sizeof(FrameHeader);
}

Range FrameFile::spool_to_extend() const {
  if (places_.spool.size() != 0) return places_.spool;
  const uint64_t begin = end_in_place({}) + gap_before_spool;
  return {begin, begin};
}

uint64_t FrameFile::room_needed(const FrameBatch& batch, Lane lane) const {
  return lane == Lane::spool ? spool_to_extend().end + batch.bytes().size() : end_in_place(batch);
}

// No frame grows when it leaves the spool, so the gap before that shrinks only by what is written in place.
bool FrameFile::is_blocked(const FrameBatch& batch, Lane lane) const {
  if (places_.spool.size() == 0) return false;
  if (lane == Lane::spool && !can_spool(batch.bytes().size())) return true;
  const uint64_t end = end_in_place(batch) - (lane == Lane::spool ? batch.bytes().size() : 0);
  return end + largest_move > places_.spool.begin;
}

bool FrameFile::has_room(const FrameBatch& batch, Lane lane) const {
  return journal_ && room_needed(batch, lane) <= journal_->offset() && !is_blocked(batch, lane);
}

// The new journal may not overlap the old one, which is in force until the header changes.
uint64_t FrameFile::next_journal_offset(uint64_t needed) {
  const uint64_t taken = journal_ ? journal_->offset() + journal_size : 0;
  const uint64_t lowest = std::max(needed + std::min((needed - part_.begin) / 2, largest_gap), taken);
  const uint64_t offset = (lowest + part_alignment - 1) / part_alignment * part_alignment;
  if (part_.size == 0) return offset;
  const uint64_t last_place = last_journal_offset();
  if (needed > last_place) throw PartIsFull();
  return offset + journal_size > last_place ? last_place : offset;
}

void FrameFile::make_room(const FrameBatch& batch, Lane lane) {
  expect(!is_blocked(batch, lane), "room is made only where the spool is not in the way");
  if (has_room(batch, lane)) return;
  const uint64_t offset = next_journal_offset(room_needed(batch, lane));
  Journal moved(file(), offset, record_frames_, journal());
  moved.set_places(places_);
  write_header({.journal_offset = offset});
  journal_ = std::move(moved);
}

void FrameFile::write(const FrameBatch& batch, Lane lane) {
  if (batch.headers().empty()) return;
  expect(has_room(batch, lane), "frames end before what lies beyond them");
  const bool holds_records = batch.headers().back().kind == FrameKind::records;
  if (lane == Lane::spool) {
    const Range spool = spool_to_extend();
    write_frames(spool.end, batch, lane);
    places_.spool = {spool.begin, spool.end + batch.bytes().size()};
    furthest_spool_end_ = std::max(furthest_spool_end_, places_.spool.end);
    spooled_frames_ += batch.headers().size();
    journal()->set_places(places_);
  } else {
    expect(!holds_records || places_.spool.size() == 0, "records come after the data that they name");
    put_in_place({&batch, 1}, places_.spool);
  }
  if (holds_records) journal()->restart(++record_frames_);
}

void FrameFile::unspool(std::span<const FrameBatch> batches, uint64_t size) {
  expect(size <= std::min(largest_move, places_.spool.size()), "no more leaves the spool than there is room for");
  put_in_place(batches, {places_.spool.begin + size, places_.spool.end});
  for (const FrameBatch& batch : batches) spooled_frames_ -= batch.headers().size();
}

void FrameFile::put_in_place(std::span<const FrameBatch> batches, Range spool) {
  uint64_t end = places_.frames_end;
  for (const FrameBatch& batch : batches) {
    write_frames(end, batch, Lane::in_place);
    end += batch.bytes().size();
  }
  // If the file loses its journal, a reader walks the frames for as long as it finds any, and must not go on to old
  // ones.
  if (end < furthest_spool_end_) file().write_at(end, std::array<uint8_t, sizeof(FrameHeader)>{});
  for (const FrameBatch& batch : batches) {
    for (const FrameHeader& header : batch.headers()) put_index_entry(unindexed_, IndexEntry::of(header));
  }
  places_.frames_end = end;
  places_.spool = spool;
  journal()->set_places(places_);
}

void FrameFile::write_index_if_due() {
  if (unindexed_.size() >= full_index) write_index();
}

void FrameFile::write_index() {
  FrameBatch index;
  index.add(FrameKind::index, unindexed_, {}, places_.last_index);
  expect(journal_ && places_.frames_end + index.bytes().size() <= journal_->offset(),
         "there is always room for an index");
  file().write_at(places_.frames_end, index.bytes());
  places_.last_index = places_.frames_end;
  places_.frames_end += index.bytes().size();
  unindexed_.clear();
  journal()->set_places(places_);
}

void FrameFile::seal(Ending ending) {
  expect(places_.spool.size() == 0, "a sealed trace has no spool");
  if (!unindexed_.empty() || places_.last_index == 0) write_index();
  write_header({.ended = ending == Ending::complete ? 1U : 0U, .index_offset = places_.last_index});
  journal_.reset();
  // The other part may lie beyond this one. While the two take turns, the space is about to be used again.
  const bool ends_file = ending == Ending::complete && file().size() <= part_.begin + part_.size;
  if (part_.size == 0 || ends_file) file().truncate(places_.frames_end);
  furthest_spool_end_ = 0;
}

}  // namespace clr
