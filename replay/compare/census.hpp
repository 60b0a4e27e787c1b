#pragma once

#include <deque>

#include "replay/compare/readback.hpp"

namespace clr {

/// What kernels have left in a run's read-backs.
struct NotFiniteCount {
  uint64_t nans = 0;
  uint64_t infinities = 0;
  bool is_partial = false;  ///< Only the last read-backs were looked at.

  bool any() const { return nans + infinities > 0; }
};

/// Counts in the last `budget` bytes that it is given, since equal read-backs are otherwise never unpacked.
class Census {
 public:
  explicit Census(uint64_t budget) : budget_(budget) {}

  void add(const MemoryRef& memory, const std::vector<Contents::Segment>& segments, Data data);
  NotFiniteCount finish(TypeChoice& types);

 private:
  struct Piece {
    MemoryRef memory;
    Contents::Segment segment;
    std::shared_ptr<const Blob> blob;
    const ChunkSource* chunks;
  };

  uint64_t budget_;
  uint64_t held_ = 0;
  std::deque<Piece> pieces_;
  NotFiniteCount count_;
};

/// Calls `visit` for each float of the whole elements in that part of the data.
void for_each_float(Data data, Range range, const ValueType& type, const std::function<void(double)>& visit);

}  // namespace clr
