#include "trace/journal.hpp"

#include <atomic>
#include <cstring>

#include "trace/codec.hpp"
#include "trace/error.hpp"

namespace clr {
namespace {

/// Earlier stores are in the file before this one is.
void publish(uint64_t& field, uint64_t value) { std::atomic_ref(field).store(value, std::memory_order_release); }

}  // namespace

Journal::Journal(File& file, uint64_t offset, uint64_t frames_end, uint64_t sequence, const Journal* previous)
    : mapping_(file, offset, journal_size), offset_(offset) {
  set_frames_end(frames_end);
  restart(sequence);
  if (previous != nullptr) {
    std::memcpy(mapping_.bytes().data() + sizeof(JournalHeader), previous->records().data(), previous->length_);
    length_ = previous->length_;
    checksum_ = previous->checksum_;
    commit();
  }
}

void Journal::append(ByteSpan record) {
  std::memcpy(mapping_.bytes().data() + sizeof(JournalHeader) + length_, record.data(), record.size());
  length_ += static_cast<uint32_t>(record.size());
  checksum_ = checksum_of(record, checksum_);
  commit();
}

void Journal::commit() { publish(header().commit, uint64_t{checksum_} << 32 | length_); }

void Journal::set_frames_end(uint64_t end) { publish(header().frames_end, end); }

void Journal::restart(uint64_t sequence) {
  length_ = 0;
  checksum_ = 0;
  commit();
  publish(header().sequence, sequence);
}

std::optional<RecoveredJournal> recover_journal(const File& file, uint64_t offset) {
  RecoveredJournal journal;
  if (offset > file.size() || !file.read_at(offset, writable_bytes(journal.header))) return std::nullopt;
  const auto length = static_cast<uint32_t>(journal.header.commit);
  if (length > journal_capacity) return journal;
  journal.records.resize(length);
  if (!file.read_at(offset + sizeof(JournalHeader), journal.records)) return std::nullopt;
  uint32_t checksum = 0;
  try {
    for (ByteSpan rest = journal.records; !rest.empty();) checksum = checksum_of(take_envelope(rest).whole, checksum);
  } catch (const Error&) {
    return journal;
  }
  journal.intact = checksum == journal.header.commit >> 32;
  return journal;
}

}  // namespace clr
