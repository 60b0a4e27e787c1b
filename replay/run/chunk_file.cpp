#include "replay/run/chunk_file.hpp"

#include "trace/error.hpp"
#include "trace/packing.hpp"

namespace clr {

void ChunkFile::append(ByteSpan frame) {
  const std::lock_guard lock(mutex_);
  file_.write_at(size_, frame);
  size_ += frame.size();
}

// A chunk is named only once it is whole, so a reader stops before a frame that is still being written.
std::optional<uint64_t> ChunkFile::place_of(const Hash& name) const {
  const std::lock_guard lock(mutex_);
  for (FrameHeader header; !places_.contains(name); looked_through_ += header.size_in_file()) {
    if (!file_.read_at(looked_through_, writable_bytes(header))) return std::nullopt;
    places_.emplace(header.content, looked_through_);
  }
  return places_.at(name);
}

bool ChunkFile::read_chunk(const Hash& name, Bytes& into) const {
  const std::optional<uint64_t> place = place_of(name);
  if (!place) return false;
  FrameHeader header;
  const auto fetch = [&](std::span<uint8_t> stored) { file_.read_at(*place + sizeof header, stored); };
  if (!file_.read_at(*place, writable_bytes(header)) || !is_valid(header) || !unpack_frame(header, fetch, into))
    throw Error("data was damaged on its way between the machines");
  return true;
}

}  // namespace clr
