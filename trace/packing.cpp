#include "trace/packing.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>
#include <mutex>

#include "trace/blob.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"
#include "trace/planes.hpp"
#include "trace/record_differences.hpp"

namespace clr {

struct Workspace {
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> compressor{nullptr, ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> decompressor{nullptr, ZSTD_freeDCtx};
  Bytes frames;
  Bytes filtered;
  Bytes packed;
};

namespace {

constexpr int usual_level = 1;
constexpr int utmost_level = 19;
/// Hardly looks for matches, and leaves the work to the Huffman code.
constexpr int fast_level = -8;
/// For data so close to noise that only long repeats are worth finding.
constexpr int fastest_level = -256;
/// A shorter plane does not repay a Huffman table of its own.
constexpr size_t shortest_separate_plane = 1024;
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

BorrowedWorkspace borrow_workspace() {
  WorkspacePool& pool = workspace_pool();
  if (const auto lock = pool.try_to_lock(); lock && !pool.idle.empty()) {
    BorrowedWorkspace workspace(pool.idle.back().release());
    pool.idle.pop_back();
    return workspace;
  }
  return BorrowedWorkspace(new Workspace);
}

/// Buffers only grow, so that nothing is cleared twice.
uint8_t* at_least(Bytes& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

/// Adds one zstd frame to the `used` bytes in `packed`, and returns their new number.
size_t compress_more(Workspace& work, ByteSpan bytes, size_t used, int level = usual_level) {
  if (!work.compressor) work.compressor.reset(ZSTD_createCCtx());
  if (!work.compressor) throw std::bad_alloc();
  const size_t room = ZSTD_compressBound(bytes.size());
  uint8_t* to = at_least(work.packed, used + room) + used;
  ZSTD_CCtx* context = work.compressor.get();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, level < 0 ? 7 : 0);
  ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1);
  const size_t size = ZSTD_compress2(context, to, room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return used + size;
}

struct Method {
  PlaneFilter filter;
  int level = usual_level;
  bool joins_planes = false;
};

size_t compress_planes(Workspace& work, Method method, ByteSpan raw, size_t shortest_separate) {
  const PlaneFilter filter = method.filter;
  if (filter.changes_nothing()) return compress_more(work, raw, 0, method.level);
  split_into_planes(filter, raw, at_least(work.filtered, raw.size()), at_least(work.packed, raw.size()));
  ByteSpan rest(work.filtered.data(), raw.size());
  size_t used = 0;
  // Apart, each plane gets its own code, and zstd passes quickly over those that are noise.
  if (const size_t plane = raw.size() / filter.stride; plane >= shortest_separate) {
    for (; rest.size() >= 2 * plane; rest = rest.subspan(plane))
      used = compress_more(work, rest.first(plane), used, method.level);
  }
  return compress_more(work, rest, used, method.level);
}

/// Tries up to three filters on a sample.
Method choose_method(Workspace& work, ByteSpan raw) {
  const size_t length = std::min(std::clamp<size_t>(raw.size() / 32, 512, 4096), raw.size());
  const ByteSpan sample = raw.subspan((raw.size() - length) / 2, length);
  const auto sample_size_with = [&](PlaneFilter filter) { return compress_planes(work, {filter}, sample, SIZE_MAX); };
  const size_t plain = sample_size_with({});
  if (plain < length / 32) return {};
  const PlaneFilter smooth = smoothest_filter(sample.first(std::min<size_t>(length, 1024)));
  const PlaneFilter shuffled{smooth.stride, 0};
  const size_t smooth_size = sample_size_with(smooth);
  const size_t shuffled_size = shuffled.changes_nothing() ? plain : sample_size_with(shuffled);
  const size_t best = std::min(smooth_size, shuffled_size);
  // In the sample the planes share one code, so in the chunk they will do somewhat better.
  if (best >= length || best > plain + plain / 32) return {{}, plain > length * 7 / 8 ? fastest_level : usual_level};
  const PlaneFilter filter = smooth_size < shuffled_size ? smooth : shuffled;
  // The fast level saves about a third of the time. It costs size where matches are nearly everything, and in smooth
  // floats, which have little to lose.
  const bool wants_matches = best < length / 16 || (filter.order > 0 && filter.stride >= 4 && best > length * 2 / 5);
  const int level = wants_matches ? usual_level : best > length / 2 ? fastest_level : fast_level;
  // Where little is left of each plane, its own tables would take a fifth of the time.
  return {.filter = filter, .level = level, .joins_planes = best < length / 6};
}

/// Every filter is tried on the whole chunk, quickly, and the most promising ones again in earnest.
Method smallest_method(Workspace& work, ByteSpan raw) {
  std::vector<std::pair<size_t, Method>> tried;
  const auto attempt = [&](Method method) {
    tried.emplace_back(compress_planes(work, method, raw, shortest_separate_plane), method);
  };
  const auto sort = [&] {
    std::stable_sort(tried.begin(), tried.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  };
  for (uint8_t stride = 1; PlaneFilter{stride, 0}.valid(); stride *= 2) {
    for (uint8_t order = 0; PlaneFilter{stride, order}.valid(); ++order) attempt({{stride, order}});
  }
  sort();
  if (tried[0].first >= raw.size()) return {};
  const PlaneFilter best = tried[0].second.filter;
  attempt({best, utmost_level});
  // A filter breaks up the long matches that only a thorough search finds.
  if (!best.changes_nothing()) attempt({{}, utmost_level});
  attempt(choose_method(work, raw));
  sort();
  return tried[0].second;
}

size_t compress_records(Workspace& work, FrameHeader& header, ByteSpan raw, int level) {
  header.packing = Packing::record_differences;
  subtract_records(raw, at_least(work.filtered, raw.size() + record_padding));
  const size_t plain = level == utmost_level ? compress_more(work, raw, 0, level) : SIZE_MAX;
  const size_t filtered = compress_more(work, {work.filtered.data(), raw.size()}, 0, level);
  if (filtered <= plain) return filtered;
  header.packing = Packing::zstd;
  return compress_more(work, raw, 0, level);
}

/// Leaves the result in `packed`, and returns its size.
size_t compress_frame(Workspace& work, FrameHeader& header, ByteSpan raw, Effort effort) {
  Method method{{}, effort == Effort::utmost ? utmost_level : usual_level};
  if (header.kind == FrameKind::records && raw.size() <= largest_small_frame)
    return compress_records(work, header, raw, method.level);
  header.packing = Packing::zstd;
  if (header.kind == FrameKind::chunk) method = (effort == Effort::utmost ? smallest_method : choose_method)(work, raw);
  const PlaneFilter filter = method.filter;
  if (!filter.changes_nothing()) {
    header.packing = Packing::planes;
    header.stride = filter.stride;
    header.order = filter.order;
  }
  return compress_planes(work, method, raw, method.joins_planes ? SIZE_MAX : shortest_separate_plane);
}

FrameHeader unpacked_header(FrameKind kind, ByteSpan raw, RecordCounts counts, uint64_t refers_back) {
  const auto size = static_cast<uint32_t>(raw.size());
  FrameHeader header{kind, Packing::stored, 0, 0, size, size, counts, hash_of(raw), refers_back};
  header.stored_checksum = static_cast<uint32_t>(header.content.low);
  return header;
}

bool decompress(Workspace& work, ByteSpan stored, uint8_t* to, size_t size) {
  if (!work.decompressor) work.decompressor.reset(ZSTD_createDCtx());
  if (!work.decompressor) throw std::bad_alloc();
  return ZSTD_decompressDCtx(work.decompressor.get(), to, size, stored.data(), stored.size()) == size;
}

bool restore_frame(Workspace& work, const FrameHeader& header, ByteSpan stored, Bytes& raw) {
  const size_t size = header.raw_size;
  raw.resize(header.packing == Packing::record_differences ? size + record_padding : size);
  if (header.packing == Packing::zstd) return decompress(work, stored, raw.data(), size);
  if (!decompress(work, stored, at_least(work.filtered, size + record_padding), size)) return false;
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
    case Packing::planes: return PlaneFilter{header.stride, header.order}.valid();
    case Packing::zstd:
    case Packing::record_differences: return true;
  }
  return false;
}

}  // namespace

void ReturnToPool::operator()(Workspace* workspace) const {
  std::unique_ptr<Workspace> owned(workspace);
  if (owned->frames.size() + owned->packed.size() > largest_idle_workspace) return;
  WorkspacePool& pool = workspace_pool();
  if (const auto lock = pool.try_to_lock(); lock && pool.idle.size() < most_idle_workspaces)
    pool.idle.push_back(std::move(owned));
}

ByteSpan FrameBatch::copy_in(ByteSpan bytes) {
  if (bytes.size() > largest_frame) throw Error("a record is too large for the trace format");
  if (!workspace_) workspace_ = borrow_workspace();
  const size_t start = size_ + sizeof(FrameHeader);
  uint8_t* body = at_least(workspace_->frames, start + bytes.size() + record_padding) + start;
  std::copy(bytes.begin(), bytes.end(), body);
  return {body, bytes.size()};
}

void FrameBatch::pack(FrameHeader& header, ByteSpan raw) {
  Workspace& work = *workspace_;
  FrameHeader packed = header;
  const size_t packed_size = compress_frame(work, packed, raw, effort_);
  if (packed_size >= raw.size() - raw.size() / 64) return;
  header = packed;
  header.stored_size = static_cast<uint32_t>(packed_size);
  header.stored_checksum = static_cast<uint32_t>(hash_of({work.packed.data(), packed_size}).low);
  std::memcpy(&work.frames[size_ + sizeof(FrameHeader)], work.packed.data(), packed_size);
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
  return close_frame(unpacked_header(kind, copy_in(raw), counts, refers_back));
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
