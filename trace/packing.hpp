#pragma once

// From raw bytes to frames, and back.

#include <functional>
#include <memory>

#include "trace/container.hpp"

namespace clr {

/// zstd's contexts and some buffers, which are lent from a pool: fresh memory costs more than the copying does, and a
/// thread_local would already be destroyed for calls made during exit.
struct Workspace;
struct ReturnToPool {
  void operator()(Workspace* workspace) const;
};
using BorrowedWorkspace = std::unique_ptr<Workspace, ReturnToPool>;

enum class Effort : uint8_t {
  usual,     ///< Quick enough for an application to wait for.
  deferred,  ///< The same, but what takes long is done after the call, by a thread of the writer's own.
  utmost,    ///< About a hundred times slower.
};

/// Frames end to end, each compressed as far as is worthwhile, ready for one write.
class FrameBatch {
 public:
  FrameBatch() = default;
  explicit FrameBatch(Effort effort) : effort_(effort) {}

  /// Returns the name of a copy, since a device or another thread may be changing the original.
  Hash add(FrameKind kind, ByteSpan raw, RecordCounts counts = {}, uint64_t refers_back = 0);
  /// The same, but it stays as it is until it goes through add_packed().
  Hash add_unpacked(FrameKind kind, ByteSpan raw, RecordCounts counts = {}, uint64_t refers_back = 0);
  /// Adds a frame of another batch, and compresses it if it is unpacked.
  void add_packed(const FrameHeader& header, ByteSpan stored);
  void remove_if(const std::function<bool(const FrameHeader&)>& unwanted);

  const std::vector<FrameHeader>& headers() const { return headers_; }
  ByteSpan bytes() const;

 private:
  /// Copies the bytes to where the next frame has its body.
  ByteSpan copy_in(ByteSpan bytes);
  void pack(FrameHeader& header, ByteSpan raw);
  Hash close_frame(FrameHeader header);

  Effort effort_ = Effort::usual;
  BorrowedWorkspace workspace_;
  std::vector<FrameHeader> headers_;
  size_t size_ = 0;
};

/// Whether the kind, the packing and the sizes are possible together. Nothing else may be given to unpack_frame().
bool is_valid(const FrameHeader& header);
bool stored_bytes_intact(const FrameHeader& header, ByteSpan stored);
/// `fetch` fills its argument with the stored bytes. Returns false if the frame is damaged.
bool unpack_frame(const FrameHeader& header, const std::function<void(std::span<uint8_t>)>& fetch, Bytes& raw);

}  // namespace clr
