#include "trace/trace_file.hpp"

#include "trace/codec.hpp"

namespace clr {

TraceFile::TraceFile(const std::string& path)
    : file_(std::make_unique<File>(File::open_to_read(path))),
      size_(file_->size()),
      main_(std::make_unique<TracePart>(*file_, 0)),
      ending_(main_->ending()) {
  const uint64_t second = main_->header().second_part_offset();
  if (second != 0 && second + sizeof(FileHeader) <= size_) join(std::make_unique<TracePart>(*file_, second));
}

std::optional<TraceFile::SnapshotEnd> TraceFile::snapshot_end_of(const TracePart& part) {
  CommandNumber commands = 0;
  for (size_t block = 0; block < part.blocks().size(); ++block) {
    const Bytes records = part.read_block(block);
    try {
      for (ByteSpan rest = records; !rest.empty();) {
        Envelope envelope = take_envelope(rest);
        if (envelope.takes_number()) ++commands;
        if (envelope.kind != WindowStart::record_kind) continue;
        const auto start = std::get<WindowStart>(std::get<Command>(Decoder().decode(envelope.whole)));
        return SnapshotEnd{block, records.size() - rest.size(), commands, start.part, start.continues};
      }
    } catch (const Error& error) {
      part.damaged(part.blocks()[block].offset, error.what());
    }
  }
  return std::nullopt;
}

// A part counts from the moment that its snapshot is whole, and by then the one before it has all its records in
// frames.
void TraceFile::join(std::unique_ptr<TracePart> other) {
  std::optional<SnapshotEnd> older = snapshot_end_of(*main_);
  std::optional<SnapshotEnd> newer = snapshot_end_of(*other);
  if (!newer) {
    if (other->ending() == Ending::truncated && ending_ != Ending::complete) ending_ = Ending::truncated;
    return;
  }
  if (older && older->part > newer->part) {
    std::swap(older, newer);
    std::swap(main_, other);
  }
  ending_ = other->ending();
  if (!older || !newer->continues || newer->part != older->part + 1 || main_->ending() == Ending::truncated) {
    main_ = std::move(other);
    return;
  }
  if (main_->has_records_in_journal()) main_->damaged(0, "a part that has a successor is still open");
  sequel_ = std::move(other);
  sequel_start_ = *newer;
  joined_blocks_ = main_->blocks();
  const CommandNumber first = sequel_start_.commands + 1;
  for (RecordBlock block : std::span(sequel_->blocks()).subspan(sequel_start_.block)) {
    block.first_command = renumbered(std::max(block.first_command, first));
    if (block.oldest_annotated != 0) block.oldest_annotated = renumbered(std::max(block.oldest_annotated, first));
    joined_blocks_.push_back(block);
  }
}

CommandNumber TraceFile::renumbered(CommandNumber of_sequel) const {
  if (of_sequel <= sequel_start_.commands) throw Error("a record after a snapshot refers to a command in it");
  return of_sequel - sequel_start_.commands + main_->framed_commands();
}

// Every record that names a command has that as its first field.
Bytes TraceFile::renumbered(ByteSpan records) const {
  Bytes result;
  result.reserve(records.size());
  while (!records.empty()) {
    const Envelope envelope = take_envelope(records);
    ByteSpan kept = envelope.whole;
    if (envelope.is_annotation() || envelope.kind == Await::record_kind) {
      kept = envelope.body;
      const CommandNumber command = renumbered(take_varint(kept));
      std::array<uint8_t, 3 * longest_varint> head{};
      uint8_t* end = put_varint(put_varint(head.data(), envelope.kind), varint_size(command) + kept.size());
      result.insert(result.end(), head.data(), put_varint(end, command));
    }
    result.insert(result.end(), kept.begin(), kept.end());
  }
  return result;
}

Bytes TraceFile::read_block(size_t block) const {
  const size_t earlier = main_->blocks().size();
  if (block < earlier) return main_->read_block(block);
  const Bytes records = sequel_->read_block(block - earlier + sequel_start_.block);
  try {
    ByteSpan rest = records;
    if (block == earlier) take_bytes(rest, sequel_start_.offset);
    return renumbered(rest);
  } catch (const Error& error) {
    damaged_block(block, error.what());
  }
}

std::optional<RecordCounts> TraceFile::counts_of(size_t block) const {
  const size_t earlier = main_->blocks().size();
  if (block < earlier) return main_->counts_of(block);
  return block == earlier ? std::nullopt : sequel_->counts_of(block - earlier + sequel_start_.block);
}

bool TraceFile::read_chunk(const Hash& name, Bytes& into) const {
  return main_->read_chunk(name, into) || (sequel_ && sequel_->read_chunk(name, into));
}

void TraceFile::verify() const {
  main_->verify();
  if (sequel_) sequel_->verify();
}

void TraceFile::damaged_block(size_t block, std::string_view what) const {
  main_->damaged(blocks()[block].offset, what);
}

}  // namespace clr
