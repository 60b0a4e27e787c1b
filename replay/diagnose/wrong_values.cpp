#include "replay/diagnose/wrong_values.hpp"

namespace clr {

WrongValues::WrongValues(Testbed& testbed, const Work& launch, const Results& expected, const Results& actual)
    : pool_(&testbed.pool) {
  constexpr size_t most_values = size_t{1} << 22;
  double largest = 0;
  const auto keep = [&](const MemoryRef& root, uint64_t offset, Scalar scalar, double error) {
    if (values_.size() < most_values || error > largest) values_.push_back({root->id, offset, scalar, error});
    largest = std::max(largest, error);
  };
  differences_ = testbed.comparer.compare({&launch, 1}, expected, actual, keep);
}

void WrongValues::measure(const Results& from, const Results& to, Measure how) {
  for (const auto& [root, blob] : to.after) {
    if (!from.after.contains(root) || from.after.at(root) == blob) continue;
    BlobCursor before(from.after.at(root), *pool_);
    BlobCursor after(blob, *pool_);
    for (Value& value : values_) {
      if (value.root != root || value.is_reached()) continue;
      std::array<uint8_t, 8> first{};
      std::array<uint8_t, 8> second{};
      before.read(value.offset, {first.data(), value.scalar.size});
      after.read(value.offset, {second.data(), value.scalar.size});
      const double distance = error_between(value.scalar, first.data(), second.data());
      value.moved = std::max(value.moved, how == Measure::any_move && distance > 0 ? value.error : distance);
    }
  }
}

void WrongValues::forget_moves() {
  for (Value& value : values_) value.moved = 0;
}

bool WrongValues::are_in_range() const {
  std::map<Id, double> largest;
  for (const Value& value : values_) largest[value.root] = std::max(largest[value.root], value.moved);
  return std::ranges::all_of(values_, [&](const Value& value) { return largest[value.root] * slack >= value.error; });
}

const WrongValues::Value& WrongValues::worst() const {
  return *std::ranges::max_element(values_, {},
                                   [](const Value& each) { return std::pair(!each.is_reached(), each.error); });
}

const WrongValues::Value& WrongValues::first(double share) const {
  const double least = share > 0 ? share * std::ranges::max(values_, {}, &Value::error).error : 0;
  return *std::ranges::find_if(values_, [&](const Value& each) { return each.error >= least; });
}

bool is_as_large(const Differences& moved, const Differences& seen) {
  constexpr uint64_t factor = 8;
  return std::ranges::all_of(seen.different, [&](const Difference& each) {
    return std::ranges::any_of(moved.different, [&](const Difference& other) {
      return other.memory->id == each.memory->id && other.values.largest_error * factor >= each.values.largest_error &&
             other.values.different * factor >= each.values.different;
    });
  });
}

}  // namespace clr
