#pragma once

#include "replay/compare/discrepancy.hpp"
#include "replay/compare/printed.hpp"
#include "replay/profile/profile.hpp"
#include "replay/run/catalog.hpp"
#include "replay/run/run_trace.hpp"
#include "replay/verdict/history.hpp"

namespace clr {

enum class Verdict : uint8_t { identical, close, unverified, different, failed, crashed, hung };

std::string_view verdict_name(Verdict verdict);
int exit_status(Verdict verdict);

/// One side of a comparison.
struct Side {
  std::string label;
  TraceView view;
  const Facts* facts;
  /// The trace that running this side again would start from.
  const OpenTrace* source;
  /// Set if `view` is a run made just now, whose fresh memory held the plain fill.
  std::optional<Configuration> configuration;
};

/// What a user's edit has changed, on one device.
struct EditEffect {
  std::string edit;            ///< "a.cl edited".
  Comparison comparison;       ///< Its expected side is the unedited trace.
  bool has_reference = false;  ///< If not, this is the report's own comparison.
};

/// Enough for the last results of most runs, and little beside the time of a replay.
inline constexpr uint64_t usual_census_budget = 32U << 20;

struct Report {
  Verdict verdict = Verdict::unverified;
  std::string expected_label;
  std::string actual_label;
  std::optional<Device> expected_device;
  std::optional<Device> actual_device;
  /// The expected values are another driver's recording, which may as well be the wrong side.
  bool is_unconfirmed = false;
  std::string absent_suspect;  ///< The device that the trace is about, if it took no part.
  /// Of the expected and the actual side: the drivers' variables that were set, and what the drivers printed.
  std::array<std::vector<Variable>, 2> variables;
  std::optional<std::array<std::string, 2>> driver_logs;
  Comparison comparison;
  uint64_t launches = 0;
  std::optional<Stop> stop;
  std::string stopped_at;
  bool expected_side_stopped = false;
  bool stop_follows_gap = false;  ///< It proves nothing, so it is only among the warnings.
  /// Whether further replays on the recorded device give yet other results. Nothing if none was made.
  std::optional<bool> varies;
  std::string kernel_output;
  PrintedComparison printed;
  std::string printed_first_at;  ///< The launch whose text is the first to differ.
  Remarks warnings;
  /// Only where neither side is a replay made just now.
  std::optional<Correspondence> correspondence;
  std::optional<Profile> profile;
  std::optional<EditEffect> edit;
  std::vector<History> histories;  ///< For a page.
};

struct JudgeOptions {
  CompareOptions compare;
  double timeout = default_timeout;
};

/// A trace keeps the options under which its fault shows. This takes over those that the user has left open, and says
/// so among the trace's warnings.
void inherit_comparing(JudgeOptions& options, OpenTrace& trace);

/// Compares two sides. Where bytes that differ may never have been written, it runs the trace again to find out.
Report judge_sides(const Side& expected, const Side& actual, const JudgeOptions& options, Catalog& catalog);

/// Says why not, if only one of the two knows what each launch printed. `lined` is for separate recordings.
PrintedComparison compare_output(const Facts& expected, const Facts& actual, const Tolerance& tolerance,
                                 const LineUp* lined = nullptr);

/// The first read-back in which two replays of one trace differ.
std::optional<Mismatch> first_mismatch(const Run& expected, const Run& actual, const CompareOptions& options);
/// For a replay that differs from the recording on the recorded device: repeats it, and says whether its results vary.
void repeat_replay(const Side& replayed, const Run& run, const JudgeOptions& options, Report& report);

/// `name` is what the report calls it.
Side recorded_side(const OpenTrace& trace, std::string_view name);
Side replayed_side(const OpenTrace& trace, const Run& run, const Configuration& configuration);

}  // namespace clr
