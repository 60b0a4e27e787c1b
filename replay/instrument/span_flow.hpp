#pragma once

#include "replay/instrument/instrumented.hpp"

namespace clr {

/// A variable of the checked kernel that says what a pointer may reach.
using SpanId = uint32_t;

/// Which objects each span may stand for, wherever in the kernel. That tells the objects that need a shadow, and how
/// fine it must be.
class SpanFlow {
 public:
  /// The span of a pointer that comes out of memory or a number, whose object is looked up when it is used.
  static constexpr SpanId anywhere = 0;
  static constexpr SpanId nowhere = 1;

  SpanId add_span() { return spans_++; }
  void holds(SpanId span, uint32_t object) { objects_[span].insert(object); }
  void flows(SpanId from, SpanId to) { flows_.emplace_back(from, to); }
  /// `piece` divides the offset and the size of the access.
  void accesses(SpanId span, AddressSpace space, uint64_t piece, uint32_t how) {
    uses_.push_back({span, space, piece, how});
  }

  /// Fills in how each object is used. Returns whether any access needs its object looked up.
  bool resolve(std::vector<Object>& objects);

 private:
  struct Use {
    SpanId span;
    AddressSpace space;
    uint64_t piece;
    uint32_t how;
  };

  SpanId spans_ = nowhere + 1;
  std::map<SpanId, std::set<uint32_t>> objects_;
  std::vector<std::pair<SpanId, SpanId>> flows_;
  std::vector<Use> uses_;
};

}  // namespace clr
