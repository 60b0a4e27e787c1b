// Follows a NaN or an infinity back from a read-back, from root to root, to the launch that makes it.

#include "replay/diagnose/nan_birth.hpp"
#include "replay/diagnose/nan_census.hpp"
#include "replay/diagnose/stages.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// After this many launches that only pass given values on, the search gives up.
constexpr int most_excuses = 32;

using Onset = NanCensus::Onset;

class NanSearch {
 public:
  NanSearch(Testbed& testbed, Diagnosis& diagnosis) : testbed_(testbed), diagnosis_(diagnosis) {}

  void run() {
    while (const std::optional<NanCensus::Arrival> arrival = census_.next_arrival()) {
      const MemoryRef memory = arrival->read.effects.accesses[0].memory;
      while (std::optional<Onset> onset = census_.onset_before(memory->root, arrival->index)) {
        if (excuses_++ == most_excuses)
          return give_up("many launches pass on values that are not finite, and later ones were not examined");
        if (std::optional<Finding> finding = follow(std::move(*onset))) {
          finding->add(Evidence::Kind::nan_reaches_host,
                       {.command = arrival->read.description(), .quote = arrival->value});
          return diagnosis_.add(std::move(*finding));
        }
      }
      if (reported_.insert(memory->root).second)
        diagnosis_.warnings.add(
            formatted("{} returns {}, which no examined launch has computed: {} holds such a value {}",
                      arrival->read.description(), arrival->value, memory->label(), census_.first_giver(memory->root)));
    }
  }

 private:
  /// One onset's launch, with its inputs and the values that it adds.
  struct Rerun {
    State before;
    Results results;
    std::vector<NotFinite> added;
  };

  void give_up(const std::string& reason) {
    diagnosis_.complete = false;
    diagnosis_.warnings.add(reason);
  }

  /// Those of `among` that the launch leaves in the root.
  std::vector<NotFinite> left_by(const Onset& onset, const Results& results, std::vector<NotFinite> among) const {
    if (results.stop) return {};
    const Bytes bytes = read_blob(results.after.at(onset.root->id), testbed_.pool);
    std::erase_if(among, [&](const NotFinite& each) { return std::isfinite(each.scalar.value(&bytes[each.offset])); });
    return among;
  }

  Rerun rerun(const Onset& onset) {
    testbed_.doing("following a value that is not finite", onset.work.step.number);
    Rerun run{census_.state_before(onset.index, testbed_.rig(device_).bench())};
    run.results = testbed_.run(device_, onset.work, run.before);
    if (run.results.stop) throw Error("a second run of the same launches stops: " + run.results.stop->reason);
    const Id root = onset.root->id;
    run.added = not_finite_in(read_blob(run.results.after.at(root), testbed_.pool), onset.layout);
    if (!run.before.contains(root)) return run;
    const Bytes old = read_blob(run.before.at(root), testbed_.pool);
    std::erase_if(run.added,
                  [&](const NotFinite& each) { return !std::isfinite(each.scalar.value(&old[each.offset])); });
    return run;
  }

  void heal_root(Id root, size_t index, State& state) const {
    const FloatLayout* layout = census_.layout_with_any(root, index);
    if (layout == nullptr || !state.contains(root)) return;
    Bytes bytes = read_blob(state.at(root), testbed_.pool);
    for (const NotFinite& each : not_finite_in(bytes, *layout)) heal(each.scalar, &bytes[each.offset]);
    state[root] = testbed_.pool.store(bytes);
  }

  /// The onsets of what the work can read, the earliest first.
  std::vector<std::pair<Onset, std::optional<uint32_t>>> inputs_of(const Onset& onset) const {
    std::vector<std::pair<Onset, std::optional<uint32_t>>> inputs;
    for (const Access& access : onset.work.effects.accesses) {
      if (auto earlier = access.reads ? census_.onset_before(access.memory->root, onset.index) : std::nullopt)
        inputs.emplace_back(std::move(*earlier), access.argument);
    }
    std::ranges::stable_sort(inputs, {}, [](const auto& each) { return each.first.index; });
    return inputs;
  }

  /// Nothing if the values turn out to be given, and the last onset on the way is then excused.
  std::optional<Finding> follow(Onset onset) {
    for (;;) {
      const auto inputs = inputs_of(onset);
      const auto key = [&](const auto& input) { return std::pair(name_of(onset.work.effects.kernel), input.second); };
      auto source = std::ranges::find_if(
          inputs, [&](const auto& input) { return !onset.work.is_launch() || carriers_.contains(key(input)); });
      if (source == inputs.end() && onset.work.is_launch()) {
        const Rerun run = rerun(onset);
        source = std::ranges::find_if(inputs, [&](const auto& input) {
          State healed = run.before;
          heal_root(input.first.root->id, onset.index, healed);
          return left_by(onset, testbed_.run(device_, onset.work, healed), run.added).size() < run.added.size();
        });
        if (source != inputs.end()) carriers_.insert(key(*source));
        if (std::optional<Finding> finding = source == inputs.end() ? birth_in(onset, run) : std::nullopt)
          return finding;
      }
      if (source == inputs.end()) break;
      onset = source->first;
    }
    census_.excuse(onset);
    return std::nullopt;
  }

  std::optional<Finding> birth_in(const Onset& onset, const Rerun& run) {
    const Work& launch = onset.work;
    if (run.added.empty())
      give_up(formatted("launch {} gives a value that is not finite in some runs only", launch.effects.launch));
    State healed = run.before;
    for (const auto& [root, use] : roots_of({&launch, 1})) heal_root(root, onset.index, healed);
    const std::vector<NotFinite> own =
        healed == run.before ? run.added : left_by(onset, testbed_.run(device_, launch, healed), run.added);
    if (own.empty() || !diagnosis_.options.selection.holds(launch)) return std::nullopt;
    const Scene scene{testbed_, launch, run.before, features_of(*launch.effects.kernel, testbed_.pool)};
    const Bytes after = read_blob(run.results.after.at(onset.root->id), testbed_.pool);
    // An infinity may stand for "none" beside a NaN that is a fault.
    const auto nan = std::ranges::find_if(
        own, [&](const NotFinite& each) { return std::isnan(each.scalar.value(&after[each.offset])); });
    Birth birth = find_birth(scene, device_, run.results, onset.root->id, nan != own.end() ? *nan : own[0]);
    if (birth.is_given) return std::nullopt;
    const std::string made = birth.stepping.first ? birth.stepping.first->actual : birth.stepping.wrong_actual;
    Finding finding = finding_about(launch, Cause::nan, Conclusion::makes_nan,
                                    {.quote = contains(made, "nan") ? "a NaN" : "an infinity"});
    finding.add(Evidence::Kind::nan_first_stored, {.launch = finding.launch, .memory = onset.root->label()});
    attach(std::move(birth.stepping), finding);
    if (!testbed_.suppressions.cover(finding)) return finding;
    diagnosis_.add_suppressed(std::move(finding));
    return std::nullopt;
  }

  Testbed& testbed_;
  Diagnosis& diagnosis_;
  const Configuration device_ =
      testbed_.devices.suspect ? Configuration{*testbed_.devices.suspect} : testbed_.devices.references[0];
  NanCensus census_{testbed_, device_, diagnosis_};
  /// The arguments that are known to pass such values on, which spares an experiment at each step of a long chain.
  std::set<std::pair<KernelName, std::optional<uint32_t>>> carriers_;
  std::set<Id> reported_;
  int excuses_ = 0;
};

}  // namespace

void trace_nan(Testbed& testbed, Diagnosis& diagnosis) { NanSearch(testbed, diagnosis).run(); }

}  // namespace clr
