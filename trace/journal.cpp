#include "trace/journal.hpp"

#include <cstring>

#include "trace/envelope.hpp"
#include "trace/invariant.hpp"

namespace clr {

Journal::Journal(File& file, uint64_t offset, uint64_t sequence, const Journal* previous)
    : mapping_(file, offset, journal_size), offset_(offset) {
  expect(previous == nullptr || offset >= previous->offset_ + journal_size, "a new journal lies beyond the old one");
  restart(sequence);
  if (previous != nullptr) {
    std::memcpy(mapping_.bytes().data() + sizeof(JournalHeader), previous->records().data(), previous->length_);
    length_ = previous->length_;
    checksummed_length_ = previous->checksummed_length_;
    checksum_ = previous->checksum_;
    commit();
  }
}

void Journal::append(ByteSpan record) {
  std::memcpy(free_space(), record.data(), record.size());
  length_ += static_cast<uint32_t>(record.size());
  if (record[0] != SetArg::record_kind) {
    checksum_ = checksum_of(records().subspan(checksummed_length_), checksum_);
    checksummed_length_ = length_;
  }
  commit();
}

void Journal::set_frames(uint64_t end, uint64_t last_index) {
  publish(header().frames_end, end);
  publish(header().last_index, last_index);
}

void Journal::restart(uint64_t sequence) {
  length_ = checksummed_length_ = 0;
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
    ByteSpan unchecked = journal.records;
    for (ByteSpan rest = journal.records; !rest.empty();) {
      if (take_envelope(rest).kind == SetArg::record_kind) continue;
      checksum = checksum_of(unchecked.first(unchecked.size() - rest.size()), checksum);
      unchecked = rest;
    }
    journal.checksummed_size = journal.records.size() - unchecked.size();
  } catch (const Error&) {
    return journal;
  }
  journal.intact = checksum == journal.header.commit >> 32;
  return journal;
}

}  // namespace clr
