#include "trace/journal.hpp"

#include <cstring>

#include "trace/envelope.hpp"
#include "trace/invariant.hpp"

namespace clr {
namespace {

/// Returns its size, or zero if the file ends first.
size_t read_journal_header(const File& file, uint64_t offset, uint32_t version, JournalHeader& header) {
  if (offset > file.size()) return 0;
  if (version > 1) return file.read_at(offset, writable_bytes(header)) ? sizeof header : 0;
  std::array<uint64_t, 4> words{};
  if (!file.read_at(offset, writable_bytes(words))) return 0;
  header = {.places = {FramePlaces{words[0], words[1]}}, .sequence = words[2], .commit = words[3]};
  return sizeof words;
}

}  // namespace

Journal::Journal(File& file, uint64_t offset, uint64_t sequence, const Journal* previous)
    : mapping_(file, offset, journal_size), offset_(offset) {
  expect(previous == nullptr || offset >= previous->offset_ + journal_size, "a new journal lies beyond the old one");
  restart(sequence);
  if (previous != nullptr) {
    copy_in(previous->records());
    checksummed_length_ = previous->checksummed_length_;
    checksum_ = previous->checksum_;
    commit();
  }
}

void Journal::copy_in(ByteSpan records) {
  std::memcpy(mapping_.bytes().data() + sizeof(JournalHeader) + length_, records.data(), records.size());
  length_ += static_cast<uint32_t>(records.size());
}

void Journal::append_arguments(ByteSpan records) {
  copy_in(records);
  commit();
}

void Journal::append(ByteSpan record) {
  copy_in(record);
  if (record[0] != SetArg::record_kind) {
    checksum_ = checksum_of(records().subspan(checksummed_length_), checksum_);
    checksummed_length_ = length_;
  }
  commit();
}

void Journal::set_places(const FramePlaces& places) {
  const uint64_t other = header().current == 0 ? 1 : 0;
  header().places[other] = places;
  publish(header().current, other);
}

void Journal::restart(uint64_t sequence) {
  length_ = checksummed_length_ = 0;
  checksum_ = 0;
  commit();
  publish(header().sequence, sequence);
}

std::optional<RecoveredJournal> recover_journal(const File& file, uint64_t offset, uint32_t version) {
  JournalHeader header;
  const size_t header_size = read_journal_header(file, offset, version, header);
  if (header_size == 0) return std::nullopt;
  RecoveredJournal journal{header.places[header.current % 2], header.sequence};
  const auto length = static_cast<uint32_t>(header.commit);
  if (length > journal_size - header_size || header.current > 1) return journal;
  journal.records.resize(length);
  if (!file.read_at(offset + header_size, journal.records)) return std::nullopt;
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
  journal.intact = checksum == header.commit >> 32;
  return journal;
}

}  // namespace clr
