#pragma once

#include "replay/diagnose/experiments.hpp"

namespace clr {

/// One divergence under examination, and what the experiments have shown so far.
struct Trial {
  Lab& lab;
  Checker& checker;
  const Divergence& subject;
  Differences differences;
  std::vector<std::string> evidence;
  /// What keeps a verdict by elimination from being safe.
  std::vector<std::string> doubts;
  std::optional<Results> simulated;
  bool varies = false;
  bool cured_unoptimised = false;
  bool reference_is_wrong = false;
  std::vector<Finding> findings;

  const Work& work() const { return subject.work; }
  const std::string& kernel_name() const { return subject.work.effects.kernel->name; }
  Results run(const BenchSetup& setup) const { return lab.run_once(setup, subject.work, subject.before); }
  bool agree(const Results& first, const Results& second) const {
    return !first.stop && !second.stop && lab.compare(subject.work, first, second).agree();
  }
  /// Whether the suspect and the reference agree once both are changed in the same way.
  bool agree_with(const FlagChange& flags, const std::string& prelude) const;
  bool mentions(std::string_view word) const;
  bool uses_atomics() const;
  /// Whether floating point could play a part in what differs.
  bool involves_floats() const;
  void conclude(Cause cause, std::string verdict, std::string advice);
};

/// The fast-math options among those that the work's kernel was built with.
std::vector<std::string> fast_math_options(const Work& work);

// The experiments. Each adds evidence or doubt, or concludes. experiments.cpp lists them in the order that they run.
void repeat(Trial& trial);
void simulate(Trial& trial);
void guard_buffers(Trial& trial);
void compare_unordered(Trial& trial);
void fix_group_size(Trial& trial);
void drop_fast_math(Trial& trial);
void round_alike(Trial& trial);
void nudge_inputs(Trial& trial);
void wrap_signed_overflow(Trial& trial);
void disable_optimiser(Trial& trial);
void vote(Trial& trial);

}  // namespace clr
