#include "trace/container.hpp"

#include <zstd.h>

#include <algorithm>
#include <memory>
#include <mutex>

namespace clr {
namespace {

constexpr size_t word_size = 4;
constexpr size_t sample_size = 4096;
constexpr int compression_level = 1;

/// Lends zstd contexts. A thread_local one would already be destroyed for calls made during exit.
template <class Context, Context* (*create)()>
class Borrowed {
 public:
  // Never waiting for the lock keeps the pool usable in a child that was forked while another thread held it.
  Borrowed() {
    const std::unique_lock lock(pool().mutex, std::try_to_lock);
    if (lock && !pool().idle.empty()) {
      context_ = pool().idle.back();
      pool().idle.pop_back();
    }
    if (context_ == nullptr) context_ = create();
    if (context_ == nullptr) throw std::bad_alloc();
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    const std::unique_lock lock(pool().mutex, std::try_to_lock);
    if (lock) {
      pool().idle.push_back(context_);
    } else if constexpr (std::is_same_v<Context, ZSTD_CCtx>) {
      ZSTD_freeCCtx(context_);
    } else {
      ZSTD_freeDCtx(context_);
    }
  }
  Context* get() const { return context_; }

 private:
  struct Pool {
    std::mutex mutex;
    std::vector<Context*> idle;
  };
  static Pool& pool() {
    static auto* const shared = new Pool;
    return *shared;
  }
  Context* context_ = nullptr;
};

/// Groups the first bytes of all words, then the second, and so on: the high bytes of numbers are much alike.
Bytes shuffled(ByteSpan raw) {
  Bytes result(raw.begin(), raw.end());
  const size_t words = raw.size() / word_size;
  uint8_t* __restrict to = result.data();
  const uint8_t* __restrict from = raw.data();
  for (size_t word = 0; word < words; ++word) {
    for (size_t byte = 0; byte < word_size; ++byte) to[byte * words + word] = from[word * word_size + byte];
  }
  return result;
}

void unshuffle(ByteSpan planes, Bytes& raw) {
  raw.assign(planes.begin(), planes.end());
  const size_t words = planes.size() / word_size;
  uint8_t* __restrict to = raw.data();
  const uint8_t* __restrict from = planes.data();
  for (size_t word = 0; word < words; ++word) {
    for (size_t byte = 0; byte < word_size; ++byte) to[word * word_size + byte] = from[byte * words + word];
  }
}

Bytes compressed(ByteSpan raw) {
  const Borrowed<ZSTD_CCtx, ZSTD_createCCtx> context;
  Bytes result(ZSTD_compressBound(raw.size()));
  const size_t size =
      ZSTD_compressCCtx(context.get(), result.data(), result.size(), raw.data(), raw.size(), compression_level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  result.resize(size);
  return result;
}

Packing choose_packing(FrameKind kind, ByteSpan raw) {
  if (kind != FrameKind::chunk) return Packing::zstd;
  const size_t length = std::min(sample_size, raw.size());
  const ByteSpan sample = raw.subspan((raw.size() - length) / 2 / word_size * word_size, length);
  return compressed(shuffled(sample)).size() < compressed(sample).size() ? Packing::shuffled_zstd : Packing::zstd;
}

}  // namespace

Frame pack_frame(FrameKind kind, Bytes raw) {
  Frame frame;
  FrameHeader& header = frame.header;
  header.kind = kind;
  header.raw_size = static_cast<uint32_t>(raw.size());
  header.content = hash_of(raw);
  header.packing = choose_packing(kind, raw);
  frame.stored = header.packing == Packing::zstd ? compressed(raw) : compressed(shuffled(raw));
  if (frame.stored.size() >= raw.size()) {
    header.packing = Packing::stored;
    frame.stored = std::move(raw);
  }
  header.stored_size = static_cast<uint32_t>(frame.stored.size());
  header.stored_checksum =
      static_cast<uint32_t>(header.packing == Packing::stored ? header.content.low : hash_of(frame.stored).low);
  return frame;
}

bool stored_bytes_intact(const FrameHeader& header, ByteSpan stored) {
  return static_cast<uint32_t>(hash_of(stored).low) == header.stored_checksum;
}

bool unpack_frame(const FrameHeader& header, Bytes& stored, Bytes& raw) {
  if (header.packing == Packing::stored) {
    raw.swap(stored);
  } else {
    if (!stored_bytes_intact(header, stored)) return false;
    const Borrowed<ZSTD_DCtx, ZSTD_createDCtx> context;
    raw.resize(header.raw_size);
    if (ZSTD_decompressDCtx(context.get(), raw.data(), raw.size(), stored.data(), stored.size()) != raw.size()) {
      return false;
    }
    if (header.packing == Packing::shuffled_zstd) {
      stored.swap(raw);
      unshuffle(stored, raw);
    }
  }
  return raw.size() == header.raw_size && hash_of(raw) == header.content;
}

}  // namespace clr
