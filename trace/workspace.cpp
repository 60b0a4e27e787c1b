#include "trace/workspace.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <mutex>

namespace clr {
namespace {

// The names that zstd has for these two differ between its versions.
constexpr int literals_in_huffman_code = 1;
constexpr int literals_as_they_are = 2;
constexpr size_t most_idle_workspaces = 12;
constexpr size_t largest_idle_workspace = 4U << 20;

// Nobody waits for the lock, which keeps the pool usable in a child that was forked while another thread held it.
struct WorkspacePool {
  /// A workspace comes back in a destructor, which may not throw.
  WorkspacePool() { idle.reserve(most_idle_workspaces); }

  std::mutex mutex;
  std::vector<std::unique_ptr<Workspace>> idle;

  std::unique_lock<std::mutex> try_to_lock() {
    std::unique_lock lock(mutex, std::defer_lock);
    for (int tries = 0; tries < 100 && !lock.try_lock(); ++tries) continue;
    return lock;
  }
};

WorkspacePool& workspace_pool() {
  static auto* const pool = new WorkspacePool;
  return *pool;
}

}  // namespace

BorrowedWorkspace borrow_workspace() {
  WorkspacePool& pool = workspace_pool();
  if (const auto lock = pool.try_to_lock(); lock && !pool.idle.empty()) {
    BorrowedWorkspace workspace(pool.idle.back().release());
    pool.idle.pop_back();
    return workspace;
  }
  return BorrowedWorkspace(new Workspace);
}

void ReturnToPool::operator()(Workspace* workspace) const {
  std::unique_ptr<Workspace> owned(workspace);
  if (owned->frames.size() + owned->packed.size() > largest_idle_workspace) return;
  WorkspacePool& pool = workspace_pool();
  if (const auto lock = pool.try_to_lock(); lock && pool.idle.size() < most_idle_workspaces)
    pool.idle.push_back(std::move(owned));
}

uint8_t* at_least(Bytes& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

size_t compress_more(Workspace& work, ByteSpan bytes, size_t used, int level) {
  if (!work.compressor) work.compressor = {ZSTD_createCCtx(), ZSTD_freeCCtx};
  if (!work.compressor) throw std::bad_alloc();
  const size_t room = ZSTD_compressBound(bytes.size());
  uint8_t* to = at_least(work.packed, used + room) + used;
  ZSTD_CCtx* context = work.compressor.get();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, level < 0 ? 7 : 0);
  ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode,
                         level == copying_level ? literals_as_they_are : literals_in_huffman_code);
  const size_t size = ZSTD_compress2(context, to, room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return used + size;
}

size_t decompress(Workspace& work, ByteSpan stored, uint8_t* to, size_t room) {
  if (!work.decompressor) work.decompressor = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  if (!work.decompressor) throw std::bad_alloc();
  return ZSTD_decompressDCtx(work.decompressor.get(), to, room, stored.data(), stored.size());
}

}  // namespace clr
