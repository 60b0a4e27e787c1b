#pragma once

#include "replay/diagnose/testbed.hpp"

namespace clr {

/// The values in which two results of a launch differ, and how far experiments have moved each of them. An experiment
/// explains a difference if it moves those very values, and about as far.
class WrongValues {
 public:
  struct Value {
    Id root = 0;
    uint64_t offset = 0;
    Scalar scalar;
    double error = 0;
    double moved = 0;

    bool is_reached() const { return moved * slack >= error; }
  };
  /// Where OpenCL allows any result, it is enough that a value moves at all.
  enum class Measure : uint8_t { distance, any_move };

  WrongValues(Testbed& testbed, const Work& launch, const Results& expected, const Results& actual);

  const Differences& differences() const { return differences_; }
  void measure(const Results& from, const Results& to, Measure how = Measure::distance);
  void forget_moves();

  size_t reached() const { return static_cast<size_t>(std::ranges::count_if(values_, &Value::is_reached)); }
  bool are_all_reached() const { return reached() == values_.size(); }
  /// Whether those that are not reached have no larger errors than others have moved by.
  bool are_in_range() const;
  /// A few trials cannot hit every value of a large and chaotic result.
  bool are_explained() const { return reached() * 10 >= values_.size() * 9 && are_in_range(); }
  /// The one with the largest error, among those that are not reached if there are any. There has to be one.
  const Value& worst() const;
  /// The first whose error is at least this share of the largest.
  const Value& first(double share) const;
  const std::vector<Value>& all() const { return values_; }

 private:
  static constexpr double slack = 4;

  const ChunkPool* pool_;
  Differences differences_;
  std::vector<Value> values_;
};

/// Whether `moved` has about as many and as large differences as `seen`, or more, wherever they are in each memory.
bool is_as_large(const Differences& moved, const Differences& seen);

}  // namespace clr
