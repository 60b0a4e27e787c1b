#pragma once

#include "replay/compare/tolerance.hpp"
#include "replay/compare/type_choice.hpp"
#include "replay/trials/batch.hpp"

namespace clr {

/// Holds a device against itself: launches run twice from the same inputs, once as their twins, and the two outputs are
/// compared on the device. It errs towards "unlike", which only sends a launch to the host for a closer look.
class Screen {
 public:
  /// Another way to run a launch that has to give the same results; nothing if it is only to be run.
  using TwinOf = std::function<std::optional<Work>(const Work&)>;
  enum class Stride : uint8_t {
    economical,  ///< Launches are compared together until they have done enough to be worth the copies.
    single
  };
  struct Outcome {
    Results results;              ///< Of the works themselves, without their read-backs.
    std::optional<Range> unlike;  ///< The first works whose twins gave other results, by index.
  };

  Screen(Batch& batch, TypeChoice& types, const Tolerance& tolerance)
      : batch_(batch), types_(types), tolerance_(tolerance) {}

  Outcome run(std::span<const Work> works, const State& before, const TwinOf& twin_of, Stride stride);

 private:
  struct Comparing {
    Range works;
    double of_scale = 0;
  };

  /// The float type that the launches' arguments give all of a root, if they do.
  std::optional<Scalar> floats_of(std::span<const Work> launches, Id root);
  void add_segment(std::span<const Work> works, Range segment, const std::vector<Work>& twins, const MemoryRef& log);

  Batch& batch_;
  TypeChoice& types_;
  Tolerance tolerance_;
  std::vector<Comparing> comparings_;  ///< In the order of their entries in the log.
};

}  // namespace clr
