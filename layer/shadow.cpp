#include "layer/shadow.hpp"

#include <cstring>
#include <mutex>

#include "layer/per_process.hpp"
#include "layer/recorder.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"

namespace clr::layer {
namespace {

constexpr uint64_t most_shadow_memory = uint64_t{64} << 20;
constexpr uint64_t shadow_block = 64U << 10;

/// The memory and the file that all copies share.
class ShadowSpace {
 public:
  bool take_memory(uint64_t size) {
    const std::lock_guard lock(mutex_);
    if (size > most_shadow_memory - memory_) return false;
    memory_ += size;
    return true;
  }
  uint64_t take_file_block() {
    const std::lock_guard lock(mutex_);
    if (!file_) file_ = File::temporary_beside(trace_path());
    if (free_offsets_.empty()) return file_blocks_++ * shadow_block;
    const uint64_t file_offset = free_offsets_.back();
    free_offsets_.pop_back();
    return file_offset;
  }
  void give_back(uint64_t memory, const std::vector<uint64_t>& file_offsets) {
    const std::lock_guard lock(mutex_);
    memory_ -= memory;
    free_offsets_.insert(free_offsets_.end(), file_offsets.begin(), file_offsets.end());
  }
  File& file() {
    expect(file_.has_value(), "a block is taken before the file is used");
    return *file_;
  }

 private:
  std::mutex mutex_;
  uint64_t memory_ = 0;
  std::optional<File> file_;
  uint64_t file_blocks_ = 0;
  std::vector<uint64_t> free_offsets_;
};

}  // namespace

Shadow::Shadow(const HostRegion& original) : original_(original) {
  if (per_process<ShadowSpace>().take_memory(original.size())) {
    in_memory_.resize(original.size());
  } else {
    blocks_.resize((original.size() - 1) / shadow_block + 1);
  }
}

void Shadow::discard() {
  std::vector<uint64_t> file_offsets;
  for (const Block& block : blocks_) {
    if (block.file_offset != UINT64_MAX) file_offsets.push_back(block.file_offset);
  }
  per_process<ShadowSpace>().give_back(in_memory_.size(), file_offsets);
  in_memory_ = Bytes();
  blocks_ = std::vector<Block>();
  discarded_ = true;
}

void Shadow::visit(Range range, Pieces pieces, const Visit& visit) {
  if (range.size() == 0 || !expect_or_stop(!discarded_, "a discarded copy is not used")) return;
  if (blocks_.empty()) return visit(range, &in_memory_[range.begin]);
  try {
    if (recording()) visit_blocks(range, pieces, visit);
  } catch (const std::exception& error) {
    stop_recording(error.what());
  }
}

void Shadow::visit_blocks(Range range, Pieces pieces, const Visit& visit) {
  auto& space = per_process<ShadowSpace>();
  Bytes copy;
  for (uint64_t first = range.begin / shadow_block * shadow_block; first < range.end; first += shadow_block) {
    const Range whole{first, std::min(first + shadow_block, original_.size())};
    Block& block = blocks_[first / shadow_block];
    const bool written = block.file_offset != UINT64_MAX;
    if (pieces == Pieces::changed && written && hash_of(original_.view(whole, copy)) == block.content) continue;
    copy.assign(whole.size(), 0);
    if (written && !space.file().read_at(block.file_offset, copy)) throw Error("a temporary file has been cut short");
    const Range piece{std::max(range.begin, whole.begin), std::min(range.end, whole.end)};
    visit(piece, &copy[piece.begin - first]);
    const Hash content = hash_of(copy);
    if (written && content == block.content) continue;
    if (!written) block.file_offset = space.take_file_block();
    space.file().write_at(block.file_offset, copy);
    block.content = content;
  }
}

void Shadow::refresh(Range range) {
  visit(range, Pieces::changed, [this](Range piece, uint8_t* copy) {
    original_.copy_out(piece.begin, {copy, piece.size()});
  });
}

Blob Shadow::store_part(Range range) {
  if (!expect_or_stop(!discarded_, "a discarded copy is not stored")) return {};
  if (blocks_.empty()) return store({in_memory_.data() + range.begin, range.size()});
  // In slices of whole chunks. The last is never so short that it would be stored inside its blob.
  constexpr uint64_t slice_size = 32 * chunk_size;
  Blob blob{range.size()};
  Bytes slice;
  for (uint64_t at = range.begin; at < range.end; at += slice.size()) {
    slice.resize(range.end - at < 2 * slice_size ? range.end - at : slice_size);
    visit({at, at + slice.size()}, Pieces::all,
          [&](Range piece, const uint8_t* copy) { std::memcpy(&slice[piece.begin - at], copy, piece.size()); });
    Blob stored = store({slice.data(), slice.size()});
    blob.bytes = std::move(stored.bytes);
    blob.chunks.insert(blob.chunks.end(), stored.chunks.begin(), stored.chunks.end());
  }
  return blob;
}

}  // namespace clr::layer
