#pragma once

// From raw bytes to frames, and back.

#include <atomic>
#include <functional>

#include "trace/container.hpp"
#include "trace/workspace.hpp"

namespace clr {

enum class Effort : uint8_t {
  usual,     ///< Quick enough for an application to wait for.
  deferred,  ///< The same, but what takes long is done after the call, by a thread of the writer's own.
  utmost,    ///< About a hundred times slower.
};

/// What the chunks of one transfer have shown of how to pack the next. Finding that out takes as long as the quicker
/// ways of packing do.
struct alignas(uint32_t) PackingHint {
  enum class Kind : uint8_t { none, slices, slow };

  Kind kind = Kind::none;
  uint8_t stride = 0;
  uint8_t order = 0;
  uint8_t share_left = 0;  ///< Of a chunk's size as bit slices, in 128ths.
};

/// Frames end to end, each compressed as far as is worthwhile, ready for one write.
class FrameBatch {
 public:
  enum class IfSlow : uint8_t { pack, defer };

  FrameBatch() = default;
  explicit FrameBatch(Effort effort) : effort_(effort) {}

  /// Returns the name of a copy, since a device or another thread may be changing the original.
  Hash add(FrameKind kind, ByteSpan raw, RecordCounts counts = {}, uint64_t refers_back = 0);
  /// The same, but it stays as it is until it goes through add_packed().
  Hash add_unpacked(FrameKind kind, ByteSpan raw, RecordCounts counts = {}, uint64_t refers_back = 0);
  /// Like add(), or like add_unpacked() if it is deferred. Threads may share the hint.
  Hash add_chunk_of_transfer(ByteSpan raw, std::atomic<PackingHint>& hint, IfSlow if_slow);
  /// Adds a frame of another batch, and compresses it if it is unpacked.
  void add_packed(const FrameHeader& header, ByteSpan stored);
  void remove_if(const std::function<bool(const FrameHeader&)>& unwanted);

  const std::vector<FrameHeader>& headers() const { return headers_; }
  ByteSpan bytes() const;
  bool has_unpacked() const { return has_unpacked_; }

 private:
  /// Copies the bytes to where the next frame has its body.
  ByteSpan copy_in(ByteSpan bytes);
  void pack(FrameHeader& header, ByteSpan raw);
  /// Puts what the workspace has packed in place of the next frame's body, if that is worthwhile.
  void take_packed(FrameHeader& header, const FrameHeader& packed, size_t size);
  Hash close_frame(FrameHeader header);

  Effort effort_ = Effort::usual;
  BorrowedWorkspace workspace_;
  std::vector<FrameHeader> headers_;
  size_t size_ = 0;
  bool has_unpacked_ = false;
};

/// Whether the kind, the packing and the sizes are possible together. Nothing else may be given to unpack_frame().
bool is_valid(const FrameHeader& header);
bool stored_bytes_intact(const FrameHeader& header, ByteSpan stored);
/// `fetch` fills its argument with the stored bytes. Returns false if the frame is damaged.
bool unpack_frame(const FrameHeader& header, const std::function<void(std::span<uint8_t>)>& fetch, Bytes& raw);

}  // namespace clr
