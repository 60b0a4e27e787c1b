#include "layer/shadow.hpp"

#include <cstring>
#include <mutex>

#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/recorder.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"

namespace clr::layer {
namespace {

constexpr uint64_t most_shadow_memory = uint64_t{64} << 20;
constexpr uint64_t shadow_block = 64U << 10;
/// Comparing less takes no longer than asking the system.
constexpr uint64_t least_followed_size = 2U << 20;

std::atomic<bool> trusts_pages{true};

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

void Shadow::follow_pages() {
  if (!trusts_pages || pages_ || original_.size() < least_followed_size || !original_.rows.contiguous()) return;
  pages_ = os::WrittenPages::follow({original_.base, original_.size()});
  for (uint64_t block = 0; pages_ && block * shadow_block < original_.size(); ++block)
    may_differ_.insert(may_differ_.end(), block);
}

void Shadow::distrust_pages() { trusts_pages = false; }

Shadow::~Shadow() {
  or_stop([&] {
    std::vector<uint64_t> file_offsets;
    for (const Block& block : blocks_) {
      if (block.file_offset != UINT64_MAX) file_offsets.push_back(block.file_offset);
    }
    per_process<ShadowSpace>().give_back(in_memory_.size(), file_offsets);
  });
}

void Shadow::visit(Range range, Pieces pieces, const Visit& visit) {
  if (range.size() == 0) return;
  if (!trusts_pages) pages_.reset();
  if (pages_ && pieces == Pieces::changed) return visit_written(range, visit);
  visit_all(range, pieces, visit);
}

// The pages are asked first, so a store that comes during the visit shows the next time.
void Shadow::visit_written(Range range, const Visit& visit) {
  const uint64_t first = range.begin / shadow_block;
  const uint64_t end = (range.end - 1) / shadow_block + 1;
  for (const Range& written : pages_->take({first * shadow_block, end * shadow_block})) {
    for (uint64_t block = written.begin / shadow_block; written.size() > 0 && block * shadow_block < written.end;
         ++block)
      may_differ_.insert(block);
  }
  for (auto block = may_differ_.lower_bound(first); block != may_differ_.end() && *block < end;) {
    const Range whole{*block * shadow_block, std::min((*block + 1) * shadow_block, original_.size())};
    visit_all({std::max(range.begin, whole.begin), std::min(range.end, whole.end)}, Pieces::changed, visit);
    block = range.covers(whole) ? may_differ_.erase(block) : std::next(block);
  }
}

void Shadow::visit_all(Range range, Pieces pieces, const Visit& visit) {
  if (blocks_.empty()) return visit(range, &in_memory_[range.begin]);
  try {
    if (recording()) visit_blocks(range, pieces, visit);
  } catch (const std::exception& error) {
    stop_recording(error);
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
  if (blocks_.empty()) return store({in_memory_.data() + range.begin, range.size()});
  Bytes bytes;
  return *store_in_slices(range.size(), [&](Range slice) {
    const uint64_t at = range.begin + slice.begin;
    bytes.resize(slice.size());
    visit({at, at + bytes.size()}, Pieces::all,
          [&](Range piece, const uint8_t* copy) { std::memcpy(&bytes[piece.begin - at], copy, piece.size()); });
    return store({bytes.data(), bytes.size()});
  });
}

}  // namespace clr::layer
