// Checks launches on one device, with kernels that check themselves. Each examiner_*.cpp has one family of faults.
#pragma once

#include "replay/checks/examination.hpp"
#include "replay/trials/rig.hpp"
#include "replay/verdict/comparer.hpp"

namespace clr {

struct CheckSet {
  bool bounds = true;
  bool races = true;
  bool barriers = true;
  bool uninitialized = true;
  bool undefined = true;
};

struct ProbeOptions {
  CheckSet checks;
  /// Whether the user has waived faults of a kind at a place. It may be empty.
  std::function<bool(const KernelInfo&, FaultKind, const SourcePlace&)> suppresses;
  CompareOptions compare;
};

/// Whether a checked launch has to compute what the plain one does. Not where the plain one is under suspicion.
enum class Baseline : uint8_t { plain, none };

class Examiner {
 public:
  /// A launch's usual trials, as they are queued on the rig.
  struct Routine {
    Subject subject;
    std::vector<size_t> passes;
    std::vector<size_t> varied;
    size_t plain = 0;
  };

  Examiner(const BenchContext& context, const Configuration& configuration, ProbeOptions options)
      : options_(std::move(options)), rig_(context, configuration), comparer_(context.pool, options_.compare) {}

  /// Leaves the device's memory as it was.
  Examination examine(Subject subject, const State& before, Baseline baseline);
  /// Queues the usual trials, and then the launch itself. Nothing is queued if the launch has to be examined alone.
  std::optional<Routine> add_routine(Subject subject);
  /// Nothing if the trials have seen something new, so that the launch has to be examined alone.
  std::optional<Examination> settle(const Routine& routine, const std::vector<Sighting>& sightings);
  /// Queues the launch for its effect. A kernel that has overrun, or is shunned, keeps its probes.
  void add_for_effect(Subject subject);
  void shun_plain_launches(const CheckedKernel& kernel) { histories_[&kernel].is_harmful = true; }
  /// The load that makes it matter what some arguments hold, where that is `fill` in every byte.
  std::optional<Fault> find_fresh_load(Subject subject, const State& before, const std::set<uint32_t>& arguments,
                                       uint8_t fill);

  Rig& rig() { return rig_; }
  /// For a device that only confirms what another has seen.
  void start_with_details(const CheckSet& checks) {
    options_.checks = checks;
    histories_.clear();
    starts_with_details_ = true;
  }

 private:
  /// How far a kernel has had to give way to the limits of the device.
  enum class Thrift : uint8_t { none, fixed_group, global_shadow };
  struct History {
    bool is_examined = false;
    bool needs_details = false;
    bool is_harmful = false;  ///< Its plain launches may spoil other memory, crash or hang.
    Thrift thrift = Thrift::none;
    int excused_differences = 0;
    uint32_t history_room = 0;  ///< In records, once the first room has proved too small.
    std::map<uint32_t, uint32_t> marks;
    std::set<uint32_t> unrestricted;             ///< The objects whose flags the user has waived.
    std::map<CheckedKernel::Line, Fault> races;  ///< By the line of either access.
    std::map<Size3, Size3> chosen_groups;        ///< By global size.
  };
  /// One launch that is examined alone.
  struct Inquiry {
    Subject subject;
    const State& before;
    History& history;
    bool votes = true;
    Examination found;

    void omit(Omission::Kind kind, std::string detail = {}, uint32_t line = 0) {
      found.coverage.omissions.push_back({kind, std::move(detail), line});
    }
  };
  struct Stopped {
    Stop stop;
  };
  enum class Details : uint8_t { as_needed, wanted };
  /// What unspecified values are given in turn: NaN or -1, a large positive number, and a large negative one.
  static constexpr std::array<uint8_t, 3> fills{0xff, 0x5a, 0xda};
  /// After so many differences that were within the tolerance, a kernel's plain results are no longer compared.
  static constexpr int most_excuses = 2;

  // examiner.cpp
  /// Also tells the subject what earlier launches have settled.
  History& history_of(Subject& subject);
  bool fix_groups(Subject& subject, const History& history) const;
  void measure_groups(Inquiry& inquiry);
  Variant variant_for(const Subject& subject, const History& history, Details details) const;
  Trial trial_for(const Inquiry& inquiry, Details details = Details::as_needed) const;
  std::vector<Trial> passes_for(const Subject& subject, const Trial& first) const;
  /// These throw Stopped.
  Rig::Outcome run(const Inquiry& inquiry, std::span<const Trial> trials, Rig::Effect effect = Rig::Effect::undone);
  Sighting run(const Inquiry& inquiry, const Trial& trial) { return run(inquiry, std::span(&trial, 1)).sightings[0]; }
  Rig::Outcome run_plain(const Inquiry& inquiry, Rig::Effect effect);
  void inquire(Inquiry& inquiry, Baseline baseline);
  void compare_with_plain(Inquiry& inquiry, const Sighting& checked);

  // examiner_faults.cpp
  Fault fault_at(const Subject& subject, FaultKind kind, const Tally& tally, const Size3& local) const;
  Incident incident_of(const Subject& subject, const ClrRecord& record, const Size3& local) const;
  /// Files it under the faults, or under those that are suppressed. Returns whether it is.
  bool file(const Subject& subject, Fault fault, Examination& found) const;
  /// Returns whether any site did not have the mark yet.
  static bool mark_line(Subject& subject, History& history, uint32_t site, uint32_t mark);
  /// Returns the overruns that do not count.
  std::vector<ClrRecord> add_overruns(const Subject& subject, const Sighting& seen, Examination& found) const;
  /// Returns whether the launch has to be checked again.
  bool waive(Inquiry& inquiry, const ClrRecord& overrun);
  bool find_divergence(Inquiry& inquiry);

  // examiner_races.cpp
  static std::vector<Tally> clashes_in(std::span<const Sighting> passes, uint32_t slot);
  /// Returns the clashes on lines where no race is known.
  std::vector<Tally> add_known_races(const Subject& subject, const History& history, std::span<const Sighting> passes,
                                     Examination& found) const;
  /// Returns whether it has muted more sites, so that the launch has to be checked again.
  bool name_races(Inquiry& inquiry, std::span<const Sighting> passes);
  bool learn_race(Inquiry& inquiry, const ClrRecord& first, const ClrRecord& second, const Size3& local);
  bool watch_races(Inquiry& inquiry, std::vector<Tally> clashes);
  bool follow_history(Inquiry& inquiry, const std::vector<Tally>& clashes);

  // examiner_values.cpp
  std::vector<uint32_t> unspecified_sites(const Subject& subject) const;
  static bool look_alike(const Subject& subject, const Sighting& first, const Sighting& second);
  bool differs(const Inquiry& inquiry, const Trial& baseline, const Sighting& expected, const Trial& trial);
  void find_unspecified(Inquiry& inquiry, Sighting expected);
  Fault describe_unspecified(Inquiry& inquiry, uint32_t site, uint8_t fill);
  std::optional<Fault> find_load(const Inquiry& inquiry, Trial trial);

  ProbeOptions options_;
  Rig rig_;
  Comparer comparer_;
  bool starts_with_details_ = false;
  std::map<const CheckedKernel*, History> histories_;
};

}  // namespace clr
