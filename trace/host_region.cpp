#include "trace/host_region.hpp"

#include <cstring>

namespace clr {
namespace {

std::vector<Range> row_addresses(const HostRegion& region) {
  std::vector<Range> rows;
  const uint64_t first = region.addresses().begin;
  region.rows.for_each_piece({0, region.size()}, [&](uint64_t offset, uint64_t, uint64_t length) {
    rows.push_back({first + offset, first + offset + length});
  });
  return rows;
}

}  // namespace

Rows Rows::pitched(const Size3& extent, uint64_t row_pitch, uint64_t slice_pitch) {
  const uint64_t row = row_pitch != 0 ? row_pitch : extent[0];
  return {extent, row, slice_pitch != 0 ? slice_pitch : row * extent[1]};
}

Range HostRegion::addresses() const {
  const auto first = reinterpret_cast<uintptr_t>(base);
  return {first, first + rows.span()};
}

bool HostRegion::overlaps(const HostRegion& other) const {
  if (!addresses().overlaps(other.addresses())) return false;
  const std::vector<Range> ours = row_addresses(*this);
  const std::vector<Range> theirs = row_addresses(other);
  for (size_t i = 0, j = 0; i < ours.size() && j < theirs.size();) {
    if (ours[i].overlaps(theirs[j])) return true;
    ++(ours[i].end <= theirs[j].end ? i : j);
  }
  return false;
}

void HostRegion::copy_out(uint64_t packed_offset, std::span<uint8_t> to) const {
  rows.for_each_piece({packed_offset, packed_offset + to.size()}, [&](uint64_t offset, uint64_t at, uint64_t length) {
    std::memcpy(to.data() + (at - packed_offset), base + offset, length);
  });
}

void HostRegion::copy_in(uint64_t packed_offset, ByteSpan from) const {
  rows.for_each_piece({packed_offset, packed_offset + from.size()}, [&](uint64_t offset, uint64_t at, uint64_t length) {
    std::memcpy(base + offset, from.data() + (at - packed_offset), length);
  });
}

ByteSpan HostRegion::view(Range packed, Bytes& scratch) const {
  if (rows.contiguous()) return {base + packed.begin, packed.size()};
  scratch.resize(packed.size());
  copy_out(packed.begin, scratch);
  return scratch;
}

}  // namespace clr
