#include "trace/packing.hpp"

#include <cstring>

#include "trace/bit_slices.hpp"
#include "trace/blob.hpp"
#include "trace/chunk_methods.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"
#include "trace/record_differences.hpp"

namespace clr {
namespace {

/// Data of another kind is unlikely to shrink by so nearly the same amount.
constexpr int most_change_of_share = 4;

size_t compress_records(Workspace& work, FrameHeader& header, ByteSpan raw, int level) {
  header.packing = Packing::record_differences;
  subtract_records(raw, at_least(work.filtered, raw.size() + record_padding));
  const size_t plain = level == utmost_level ? compress_more(work, raw, 0, level) : SIZE_MAX;
  const size_t filtered = compress_more(work, {work.filtered.data(), raw.size()}, 0, level);
  if (filtered <= plain) return filtered;
  header.packing = Packing::zstd;
  return compress_more(work, raw, 0, level);
}

void name_packing(FrameHeader& header, Method method) {
  header.packing = Packing::zstd;
  if (!method.slices_bits && method.filter.changes_nothing()) return;
  header.packing = method.slices_bits ? Packing::bit_slices : Packing::planes;
  header.stride = method.filter.stride;
  header.order = method.filter.order;
}

/// Leaves the result in `packed`, and returns its size.
size_t compress_frame(Workspace& work, FrameHeader& header, ByteSpan raw, Effort effort) {
  Method method{{}, effort == Effort::utmost ? utmost_level : usual_level};
  if (header.kind == FrameKind::records && raw.size() <= largest_small_frame)
    return compress_records(work, header, raw, method.level);
  if (header.kind == FrameKind::chunk) method = (effort == Effort::utmost ? smallest_method : choose_method)(work, raw);
  name_packing(header, method);
  return compress_with(work, method, raw);
}

FrameHeader unpacked_header(FrameKind kind, ByteSpan raw, RecordCounts counts, uint64_t refers_back) {
  const auto size = static_cast<uint32_t>(raw.size());
  FrameHeader header{kind, Packing::stored, 0, 0, size, size, counts, hash_of(raw), refers_back};
  header.stored_checksum = static_cast<uint32_t>(header.content.low);
  return header;
}

bool restore_frame(Workspace& work, const FrameHeader& header, ByteSpan stored, Bytes& raw) {
  const size_t size = header.raw_size;
  raw.resize(header.packing == Packing::record_differences ? size + record_padding : size);
  if (header.packing == Packing::zstd) return decompress(work, stored, raw.data(), size) == size;
  if (header.packing == Packing::bit_slices) {
    const size_t room = room_for_slices(size);
    const size_t length = decompress(work, stored, at_least(work.sliced, room), room);
    return length <= room && join_bit_slices({header.stride, header.order}, {work.sliced.data(), length}, raw,
                                             at_least(work.filtered, size));
  }
  if (decompress(work, stored, at_least(work.filtered, size + record_padding), size) != size) return false;
  const ByteSpan filtered(work.filtered.data(), size);
  if (header.packing == Packing::planes) {
    join_planes({header.stride, header.order}, filtered, raw.data());
    return true;
  }
  try {
    add_records(filtered, raw.data());
  } catch (const Error&) {
    return false;
  }
  raw.resize(size);
  return true;
}

bool has_valid_packing(const FrameHeader& header) {
  switch (header.packing) {
    case Packing::stored: return header.stored_size == header.raw_size;
    case Packing::planes:
    case Packing::bit_slices: return PlaneFilter{header.stride, header.order}.valid();
    case Packing::zstd:
    case Packing::record_differences: return true;
  }
  return false;
}

}  // namespace

ByteSpan FrameBatch::copy_in(ByteSpan bytes) {
  if (bytes.size() > largest_frame) throw Error("a record is too large for the trace format");
  if (!workspace_) workspace_ = borrow_workspace();
  const size_t start = size_ + sizeof(FrameHeader);
  uint8_t* body = at_least(workspace_->frames, start + bytes.size() + record_padding) + start;
  std::copy(bytes.begin(), bytes.end(), body);
  return {body, bytes.size()};
}

void FrameBatch::pack(FrameHeader& header, ByteSpan raw) {
  FrameHeader packed = header;
  const size_t size = compress_frame(*workspace_, packed, raw, effort_);
  take_packed(header, packed, size);
}

void FrameBatch::take_packed(FrameHeader& header, const FrameHeader& packed, size_t size) {
  if (size >= header.raw_size - header.raw_size / 64) return;
  Workspace& work = *workspace_;
  header = packed;
  header.stored_size = static_cast<uint32_t>(size);
  header.stored_checksum = static_cast<uint32_t>(hash_of({work.packed.data(), size}).low);
  std::memcpy(&work.frames[size_ + sizeof(FrameHeader)], work.packed.data(), size);
}

Hash FrameBatch::close_frame(FrameHeader header) {
  header.checksum = header_checksum(header);
  std::memcpy(&workspace_->frames[size_], &header, sizeof header);
  headers_.push_back(header);
  size_ += header.size_in_file();
  return header.content;
}

Hash FrameBatch::add(FrameKind kind, ByteSpan raw, RecordCounts counts, uint64_t refers_back) {
  const ByteSpan copy = copy_in(raw);
  FrameHeader header = unpacked_header(kind, copy, counts, refers_back);
  pack(header, copy);
  return close_frame(header);
}

Hash FrameBatch::add_unpacked(FrameKind kind, ByteSpan raw, RecordCounts counts, uint64_t refers_back) {
  has_unpacked_ = true;
  return close_frame(unpacked_header(kind, copy_in(raw), counts, refers_back));
}

Hash FrameBatch::add_chunk_of_transfer(ByteSpan raw, std::atomic<PackingHint>& hint, IfSlow if_slow) {
  using Kind = PackingHint::Kind;
  const bool may_defer = if_slow == IfSlow::defer;
  const PackingHint known = hint;
  if (effort_ == Effort::utmost) return add(FrameKind::chunk, raw);
  if (may_defer && known.kind == Kind::slow) return add_unpacked(FrameKind::chunk, raw);
  const ByteSpan copy = copy_in(raw);
  Workspace& work = *workspace_;
  FrameHeader header = unpacked_header(FrameKind::chunk, copy, {}, 0);
  const auto share_of = [&](ByteSpan code) { return static_cast<uint8_t>(code.size() * 128 / copy.size()); };
  Method method{.filter = {known.stride, known.order}, .slices_bits = true};
  ByteSpan code = known.kind == Kind::slices ? slices_of(work, method.filter, copy) : ByteSpan();
  if (code.empty() || std::abs(share_of(code) - known.share_left) > most_change_of_share) {
    method = choose_method(work, copy);
    code = method.slices_bits ? slices_of(work, method.filter, copy) : ByteSpan();
    const Kind kind = method.slices_bits ? Kind::slices : method.is_quick() ? Kind::none : Kind::slow;
    hint = {kind, method.filter.stride, method.filter.order, share_of(code)};
  }
  if (may_defer && !method.is_quick()) {
    has_unpacked_ = true;
  } else {
    FrameHeader packed = header;
    name_packing(packed, method);
    take_packed(header, packed,
                code.empty() ? compress_with(work, method, copy) : compress_slices(work, code, copy.size()));
  }
  return close_frame(header);
}

void FrameBatch::add_packed(const FrameHeader& header, ByteSpan stored) {
  const ByteSpan copy = copy_in(stored);
  FrameHeader packed = header;
  if (header.packing == Packing::stored) pack(packed, copy);
  close_frame(packed);
}

void FrameBatch::remove_if(const std::function<bool(const FrameHeader&)>& unwanted) {
  std::vector<FrameHeader> kept;
  size_t from = 0;
  size_ = 0;
  for (const FrameHeader& header : headers_) {
    if (!unwanted(header)) {
      if (size_ != from) std::memmove(&workspace_->frames[size_], &workspace_->frames[from], header.size_in_file());
      size_ += header.size_in_file();
      kept.push_back(header);
    }
    from += header.size_in_file();
  }
  headers_.swap(kept);
}

ByteSpan FrameBatch::bytes() const { return workspace_ ? ByteSpan(workspace_->frames).first(size_) : ByteSpan(); }

bool is_valid(const FrameHeader& header) {
  if (header.stored_size > header.raw_size || header.raw_size > largest_frame) return false;
  if (is_skippable(header.kind)) return true;
  if (!has_valid_packing(header)) return false;
  switch (header.kind) {
    case FrameKind::records:
      return header.raw_size <= largest_small_frame || header.packing == Packing::stored ||
             header.packing == Packing::zstd;
    case FrameKind::chunk: return header.raw_size <= chunk_size;
    case FrameKind::index: return header.raw_size <= largest_small_frame;
  }
  return false;
}

bool stored_bytes_intact(const FrameHeader& header, ByteSpan stored) {
  return static_cast<uint32_t>(hash_of(stored).low) == header.stored_checksum;
}

bool unpack_frame(const FrameHeader& header, const std::function<void(std::span<uint8_t>)>& fetch, Bytes& raw) {
  expect(is_valid(header), "only a valid frame is unpacked");
  // Nothing has checked its packing.
  if (is_skippable(header.kind)) return false;
  if (header.packing == Packing::stored) {
    raw.resize(header.stored_size);
    fetch(raw);
  } else {
    const BorrowedWorkspace work = borrow_workspace();
    const std::span<uint8_t> stored(at_least(work->packed, header.stored_size), header.stored_size);
    fetch(stored);
    if (!stored_bytes_intact(header, stored) || !restore_frame(*work, header, stored, raw)) return false;
  }
  return hash_of(raw) == header.content;
}

}  // namespace clr
