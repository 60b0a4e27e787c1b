#include "replay/instrument/span_flow.hpp"

#include <bit>

namespace clr {

bool SpanFlow::resolve(std::vector<Object>& objects) {
  // The last object is what only a lookup finds. The data may also point into any of the arguments.
  const auto allocations = static_cast<uint32_t>(objects.size() - 1);
  for (uint32_t index = 0; index <= allocations; ++index) {
    const Object& object = objects[index];
    if (index == allocations ||
        (object.argument && object.kind == TypeKind::pointer && object.space == AddressSpace::global))
      holds(anywhere, index);
  }
  for (bool grows = true; grows;) {
    grows = false;
    for (const auto& [from, to] : flows_) {
      for (const uint32_t object : objects_[from]) grows |= objects_[to].insert(object).second;
    }
  }
  bool looks_up = false;
  for (const Use& use : uses_) {
    const bool is_looked_up = objects_[use.span].contains(allocations);
    looks_up |= is_looked_up;
    for (const uint32_t index : objects_[use.span]) {
      Object& object = objects[index];
      if (use.space != AddressSpace::unknown && use.space != object.space) continue;
      object.is_used = true;
      object.is_written |= (use.how & (clr_write | clr_atomic_write)) != 0;
      object.is_listed |= is_looked_up && index != allocations && objects_[anywhere].contains(index);
      object.shift = std::min<uint32_t>(object.shift, std::countr_zero(use.piece));
    }
  }
  return looks_up;
}

}  // namespace clr
