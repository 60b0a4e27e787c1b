#pragma once

#include <memory>

#include "trace/types.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace clr {

inline constexpr int usual_level = 1;
inline constexpr int utmost_level = 19;
/// Hardly looks for matches, and leaves the work to the Huffman code.
inline constexpr int fast_level = -8;
/// For data so close to noise that only long repeats are worth finding.
inline constexpr int fastest_level = -256;
/// Does without the Huffman code too, and so costs little more than a copy.
inline constexpr int copying_level = -1024;

/// zstd's contexts and some buffers, which are lent from a pool: fresh memory costs more than the copying does, and a
/// thread_local would already be destroyed for calls made during exit.
struct Workspace {
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor{nullptr, nullptr};
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor{nullptr, nullptr};
  Bytes frames;
  Bytes filtered;
  Bytes sliced;
  Bytes packed;
};

struct ReturnToPool {
  void operator()(Workspace* workspace) const;
};
using BorrowedWorkspace = std::unique_ptr<Workspace, ReturnToPool>;

BorrowedWorkspace borrow_workspace();
/// Buffers only grow, so that nothing is cleared twice.
uint8_t* at_least(Bytes& buffer, size_t size);
/// Adds one zstd frame to the `used` bytes in `packed`, and returns their new number.
size_t compress_more(Workspace& work, ByteSpan bytes, size_t used, int level = usual_level);
/// Returns the size, or one of zstd's errors, which are larger than any.
size_t decompress(Workspace& work, ByteSpan stored, uint8_t* to, size_t room);

}  // namespace clr
