#pragma once

#include "replay/diagnose/experiments.hpp"

namespace clr {

bool keeps_denormals(const Device& device);

/// Runs the launch of an investigation with its results moved as far as OpenCL allows, and sees which of the wrong
/// values follow.
class LatitudeTrials {
 public:
  struct Effect {
    size_t reached = 0;  ///< Beyond those that other orders of the work-items reach.
    bool explains = false;
    bool is_as_large = false;  ///< Perhaps in other values.
  };

  explicit LatitudeTrials(Investigation& investigation);

  const Configuration& device() const { return device_; }
  /// Why the kernel could not be tried in full; empty if it could so far.
  const std::string& obstacle() const { return obstacle_; }
  const Effect& move(WrongValues& wrong, uint32_t kinds);
  /// Adds to what the last kinds have reached.
  const Effect& move_further(WrongValues& wrong, uint32_t kinds);
  const Effect& last() const { return last_; }
  /// After a move() that has reached something: the first site that does most of it. Nothing for a repeat.
  std::optional<Fault> culprit(WrongValues& wrong, uint32_t kinds, FaultKind kind);
  std::optional<Fault> unfollowed() { return kernel_->unfollowed(); }

 private:
  /// Null if the run has stopped.
  const Results* run(const LooseKernel::Moves& moves);
  void start(WrongValues& wrong);

  Investigation& investigation_;
  Configuration device_;
  LooseKernel* kernel_ = nullptr;
  std::string obstacle_;
  std::map<std::tuple<uint32_t, uint32_t, uint64_t>, Results> results_;
  Effect last_;
  std::vector<uint32_t> telling_seeds_;
};

}  // namespace clr
