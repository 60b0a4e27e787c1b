#pragma once

// Where an export's expected values come from, and which of their bytes no command wrote.

#include "replay/state/contents.hpp"
#include "replay/verdict/probes.hpp"

namespace clr::repro {

struct Expected {
  Bytes data;
  /// Those that can be compared: something has written them, and they depend on nothing that the trace lacks.
  std::vector<Contents::Segment> segments;
  Bytes written;  ///< Zero for each byte that kernels leave untouched; empty if there is none.
};

/// A step that an exported program carries out.
struct Item {
  const Step& step;
  const Effects& effects;
  const Tracker& tracker;                             ///< After the step.
  std::function<std::optional<Expected>()> expected;  ///< Reads what the step should show the host, if that is known.
};

class Expectations {
 public:
  /// Runs the trace on the reference, and wherever else it takes to learn what kernels leave untouched.
  Expectations(const OpenTrace& trace, const std::optional<Target>& reference, const JudgeOptions& options,
               Catalog& catalog, Remarks& remarks);

  /// Calls `visit` for each step that a driver should be given. Throws Error at what an export cannot hold, and where
  /// `visit` throws Inexpressible.
  void for_each_step(const std::function<void(const Item&)>& visit) const;

  const OpenTrace& trace() const { return trace_; }
  /// Whether a device other than the suspect gave the expected values.
  bool is_confirmed() const { return reference_ || trace_.survey.has_confirmed_values(); }
  /// A sentence that says whose the expected values are.
  std::string origin() const;
  /// The trace's own read-backs against the reference's; nothing without one.
  std::optional<Comparison> recording_against_reference() const;

  /// The first build or link that failed when recorded, and that the reference accepts.
  const std::optional<Step>& refused_build() const { return refused_build_; }

 private:
  bool reference_accepts(const Step& step) const;

  const OpenTrace& trace_;
  std::optional<Target> reference_;
  const JudgeOptions& options_;
  std::optional<Run> reference_run_;
  Side side_ = recorded_side(trace_, "the recording");
  Probes probes_;
  std::optional<Step> refused_build_;
  uint8_t fill_ = plain_fill;
};

}  // namespace clr::repro
