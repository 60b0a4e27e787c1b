#pragma once

#include <functional>
#include <set>

#include "layer/os/written_pages.hpp"
#include "trace/blob.hpp"

namespace clr::layer {

/// The layer's copy of some of the application's memory, in packed bytes. The first 64 MiB of all such copies are kept
/// in memory. The rest go to a nameless file beside the trace, and only a hash of each block stays. If that file
/// cannot be written, recording stops.
class Shadow {
 public:
  /// `copy` points to the copy of the piece's first byte, and may be changed.
  using Visit = std::function<void(Range piece, uint8_t* copy)>;

  enum class Pieces : uint8_t {
    all,
    changed,  ///< Those that are known to equal the original may be left out. The visit has to make the others equal.
  };

  /// It starts as zeros.
  explicit Shadow(const HostRegion& original);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  /// From now on it asks the system which pages have been written, where that can tell, and compares only those.
  void follow_pages();
  /// For good, and for all copies.
  static void distrust_pages();
  /// Visits the range in order.
  void visit(Range range, Pieces pieces, const Visit& visit);
  /// Makes the copy equal the original.
  void refresh(Range range);
  /// Stores part of the copy in the trace.
  Blob store_part(Range range);

 private:
  struct Block {
    uint64_t file_offset = UINT64_MAX;  ///< Set once the block has been written.
    Hash content;
  };

  void visit_written(Range range, const Visit& visit);
  void visit_all(Range range, Pieces pieces, const Visit& visit);
  void visit_blocks(Range range, Pieces pieces, const Visit& visit);

  HostRegion original_;
  Bytes in_memory_;
  std::vector<Block> blocks_;
  std::unique_ptr<os::WrittenPages> pages_;
  std::set<uint64_t> may_differ_;  ///< Numbers of blocks, where there are pages to ask.
};

}  // namespace clr::layer
