#pragma once

#include "replay/diagnose/evidence.hpp"
#include "replay/verdict/comparer.hpp"
#include "replay/verdict/verdict.hpp"
#include "trace/numbers.hpp"

namespace clr {

enum class Cause : uint8_t {
  barrier_divergence,
  race,
  out_of_bounds,
  uninitialized,
  undefined,
  nan,
  host_sync,
  compiler,
  runtime,
  fast_math,
  undetermined,
  order,
  rounding
};

/// Whose doing a cause is. It is nobody's if OpenCL permits the difference.
enum class Blame : uint8_t { kernel, host, driver, build_options, unknown, nobody };

std::string_view cause_name(Cause cause);
/// The most important first.
std::vector<Cause> all_causes();
Blame blame_for(Cause cause);
inline bool is_harmless(Cause cause) { return blame_for(cause) == Blame::nobody; }
/// Also where the program has asked for the latitude.
inline bool is_permitted(Cause cause) { return is_harmless(cause) || cause == Cause::fast_math; }
/// For a fault that a checker of kernels reports.
Cause cause_of(FaultKind kind);

struct Stepping;

struct Finding {
  Cause cause = Cause::undetermined;
  Conclusion conclusion = Conclusion::unresolved;
  Particulars about;
  uint64_t launch = 0;  ///< Zero if no launch is to blame.
  CommandNumber command = 0;
  KernelRef kernel;
  std::optional<Fault> fault;
  /// It has a turning point: the statement at which the devices part, or a NaN is born.
  std::shared_ptr<const Stepping> stepping;
  std::vector<Evidence> evidence;
  std::optional<Difference> difference;
  bool blames_reference = false;
  bool stops_replay = false;

  void add(Evidence::Kind kind, Particulars particulars = {}) { evidence.push_back({kind, std::move(particulars)}); }
  /// The device whose driver is at fault; empty if none is.
  std::string wrong_side() const { return blame_for(cause) == Blame::driver ? about.device : ""; }
  bool shows(Evidence::Kind kind) const { return std::ranges::count(evidence, kind, &Evidence::kind) > 0; }
};

Finding finding_about(const Work& work, Cause cause, Conclusion conclusion, Particulars about = {});

inline constexpr double default_budget = 600;

/// The launches that a user has aimed at.
struct Selection {
  NumberRange launches;
  std::string kernel;  ///< Empty for all.

  bool holds(uint64_t launch, const std::string& name) const {
    return launches.holds(launch) && (kernel.empty() || kernel == name);
  }
  bool holds(const Work& work) const {
    return work.is_launch() && holds(work.effects.launch, work.effects.kernel->name);
  }
  bool is_all() const { return kernel.empty() && launches.first <= 1 && launches.last == UINT64_MAX; }
  /// For a trace in which it holds no launch.
  [[noreturn]] void refuse() const;
};

struct DiagnoseOptions {
  std::string device;
  std::string reference;
  JudgeOptions judge;
  double budget = default_budget;  ///< Seconds.
  Selection selection;
  std::string suppressions;   ///< The path of a file, if there is one.
  bool every_launch = false;  ///< The reference runs all of every launch, however long that takes.
  bool traces_nan = false;    ///< All that is looked for is where a NaN or an infinity is born.
};

/// How many launches of a kernel differ and were not examined.
struct Unexamined {
  uint64_t after_fault = 0;
  uint64_t for_want_of_time = 0;
};

struct Diagnosis {
  std::string trace;  ///< Its path.
  DiagnoseOptions options;
  std::vector<Finding> findings;
  std::vector<Finding> suppressed;
  std::vector<Finding> unverified;  ///< They depend on a gap in the trace, or on another kernel's wrong results.
  std::string suspect;
  std::string reference;
  Device suspect_device;
  Device reference_device;
  bool suspect_is_here = true;      ///< If not, the recording is the suspect.
  std::vector<Variable> variables;  ///< The drivers' own, where the suspect runs.
  uint64_t launches = 0;
  uint64_t launches_compared = 0;  ///< With the reference.
  uint64_t launches_sliced = 0;    ///< Those among them of which it ran only some work-groups.
  uint64_t launches_screened = 0;  ///< Others, which were held only against the suspect itself.
  uint64_t argument_sets = 0;
  uint64_t argument_sets_compared = 0;
  uint64_t kernels = 0;
  uint64_t kernels_checked = 0;  ///< In full.
  /// By kernel: why others were not, and the differences that were passed over.
  std::vector<std::pair<std::string, Omission>> omissions;
  std::map<std::string, Unexamined> unexamined;
  bool complete = true;  ///< False if the time ran out, or nothing could be compared.
  bool ran_out_of_time = false;
  Remarks warnings;

  /// Keeps the first finding of each cause for each kernel and line; later ones only add what they know.
  void add(Finding finding);
  void add_suppressed(Finding finding);
  /// Puts the most important first.
  void rank_findings();
  bool has(const std::function<bool(const Finding&)>& test) const { return std::ranges::any_of(findings, test); }
  /// Likewise, counting what is suppressed: that still explains what follows from it.
  bool knows(const std::function<bool(const Finding&)>& test) const {
    return has(test) || std::ranges::any_of(suppressed, test);
  }
  bool has(Cause cause) const { return std::ranges::count(findings, cause, &Finding::cause) > 0; }
  bool has_fault() const { return !std::ranges::all_of(findings, is_harmless, &Finding::cause); }
  bool has_fault(const KernelRef& kernel) const;
  int exit_status() const { return has_fault() ? 1 : complete ? 0 : 2; }
};

}  // namespace clr
