#pragma once

#include "replay/diagnose/ancestry.hpp"
#include "replay/diagnose/testbed.hpp"

namespace clr {

enum class Route : uint8_t {
  alone,     ///< On both sides, with a look before and after it.
  compared,  ///< On both sides, in a window of work that is compared at its end.
  screened,  ///< On the suspect, against its twin there.
  passed     ///< On the suspect, for its effect.
};

/// How closely a launch has been looked at.
enum class Depth : uint8_t { none, screened, sliced, whole };

/// Decides how much of a trace the reference gets, so that the time of a diagnosis follows the speed of the suspect,
/// and keeps the diagnosis's account of that. The reference gets everything while it can afford to. Otherwise it gets
/// the launches behind a wrong read-back, and a sample: each kernel's first and last launch, each set of arguments, and
/// launches all along the trace.
class Pacer {
 public:
  /// Reads through the trace. Throws Error if the user has aimed at launches that it does not have.
  Pacer(Testbed& testbed, Diagnosis& diagnosis);

  /// For each launch of the selection, in order.
  Route route(const Work& launch);
  /// Whether the reference is being spared.
  bool is_long() const { return is_long_; }
  /// Whether no launch with such sizes and arguments has been compared yet.
  bool has_new_arguments(const Work& launch) const { return !argument_sets_.at(arguments_of(launch)); }
  double reference_seconds_for(const Work& launch) const;
  bool affords_screening() const;

  void note_alone(const Work& launch, double reference_seconds, double suspect_seconds);
  void note_window(std::span<const Work> works, double reference_seconds, double suspect_seconds);
  void note_screening(double seconds) { screening_seconds_ += seconds; }
  void note(const Work& launch, Depth depth);

  /// The earlier launches of the same kernel since the last that got this depth; nothing if there are none.
  std::optional<NumberRange> run_up_to(const Work& launch, Depth depth) const;
  /// Launches beside those behind a wrong read-back have waited, in case those would settle their kernel. Returns
  /// whether the trace has to be gone through again for them.
  bool start_second_pass(const std::function<bool(const KernelName&)>& is_settled);
  /// Whether the test holds for every kernel that has launches to come.
  bool has_only(const std::function<bool(const KernelName&)>& test) const;

 private:
  struct KernelTally {
    std::vector<uint64_t> launches;
    uint64_t seen = 0;
    uint64_t runs_alone = 0;
    double reference_seconds = 0;  ///< For one launch.
    /// The first few values of each argument. One with more is a counter, and tells no launches apart.
    std::map<uint32_t, std::set<Bytes>> values;
  };

  size_t place_of(uint64_t launch) const;
  uint64_t arguments_of(const Work& launch) const;
  bool goes_alone_early(const Work& launch, const KernelTally& kernel);
  bool is_sampled(const Work& launch, const KernelTally& kernel) const;
  Route bulk_route() const { return is_slow_ ? Route::screened : Route::compared; }
  void reconsider(double reference_seconds, double suspect_seconds);
  void look_for_lead();
  /// In seconds, of the budget.
  double share(double fraction) const { return fraction * diagnosis_.options.budget; }
  double progress() const { return static_cast<double>(seen_) / static_cast<double>(diagnosis_.launches); }

  Testbed& testbed_;
  Diagnosis& diagnosis_;
  std::map<KernelName, KernelTally> kernels_;
  std::vector<Depth> depths_;                         ///< By launch.
  std::unordered_map<uint64_t, bool> argument_sets_;  ///< With whether each has been compared.
  uint64_t seen_ = 0;
  uint64_t bytes_alone_ = 0;
  double seconds_alone_ = 0;
  double sampling_seconds_ = 0;
  double screening_seconds_ = 0;
  bool is_long_ = false;
  bool is_slow_ = false;
  bool is_second_pass_ = false;
  Ancestors lead_;
  std::set<KernelName> waiting_;
};

}  // namespace clr
