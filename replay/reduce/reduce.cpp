// The order of the passes, and the bookkeeping around them.

#include "replay/reduce/reduce.hpp"

#include <utility>

#include "replay/checks/case_checks.hpp"
#include "replay/compare/settings.hpp"
#include "replay/diagnose/diagnose.hpp"
#include "replay/diagnose/stages.hpp"
#include "replay/diagnose/stepping.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/reduce/compact.hpp"
#include "replay/reduce/flatten.hpp"
#include "replay/reduce/locate.hpp"
#include "replay/reduce/search.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/source/libclang.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Up to this many, the simulator is tried before any work-group is dropped.
constexpr uint64_t work_items_simulated_at_once = 1024;
constexpr int attempts_at_start = 4;
constexpr int attempts_for_report = 10;
constexpr double poll_seconds = 30;
constexpr double closing_diagnosis_seconds = 60;

class Reducer {
 public:
  Reducer(const OpenTrace& trace, const ReduceOptions& options) : trace_(trace), options_(options) {
    if (available_.suspect) return;
    throw Error(
        formatted("the recorded device, {}, is not here, and every step has to be tried on it; reduce on that "
                  "machine, or name another --device",
                  device_label(available_.suspected)));
  }

  Reduction run() try {
    try {
      Diagnosis diagnosis = blank_diagnosis(trace_, available_, options_.diagnosis);
      const auto accept = [this](Start start) { return begin(std::move(start)); };
      if (!locate_fault(trace_, testbed_, catalog_, diagnosis, accept)) throw NothingToReduce{std::move(diagnosis)};
      shrink();
    } catch (const OutOfTime&) {
      if (!search_)
        throw Error(formatted("the budget of {} s ran out before a fault was found; --budget gives it longer",
                              options_.diagnosis.budget));
      result_.ending = Reduction::Ending::out_of_time;
    } catch (const Interrupted&) {
      if (!search_) throw;
      result_.ending = Reduction::Ending::interrupted;
    }
    progress_.reset();
    oracles_.reset();
    if (result_.ending == Reduction::Ending::finished) confirm();
    for (const Id program : search_->best.editable) result_.sources.push_back(search_->best.source(program));
    result_.tried = search_->tried;
    result_.kept = search_->kept;
    result_.seconds = stopwatch_.seconds();
    result_.warnings.add(trace_.survey.warnings);
    if (libclang() == nullptr) result_.warnings.add("libclang is not installed, so the source is not reduced");
    return std::move(result_);
  } catch (const ConnectionLost& lost) {
    if (!search_) throw;
    throw ConnectionLost(formatted("{}\nThe smallest case so far is in {}.", lost.what(), options_.output));
  }

 private:
  void heartbeat() {
    throw_if_interrupted();
    if (progress_) progress_->show(0);
    if (oracles_ && stopwatch_.seconds() > options_.diagnosis.budget) throw OutOfTime();
  }

  /// Thousands of candidates should not end up in the user's own caches.
  Configuration with_scratch_cache(Configuration configuration) const {
    configuration.target.driver.cache = caches_.path();
    return configuration;
  }

  bool begin(Start start) {
    OracleDevices& devices = result_.devices;
    devices = {with_scratch_cache({*available_.suspect}).target, with_scratch_cache(start.reference),
               available_.simulator};
    for (const Configuration& other : available_.references) {
      if (!other.target.is_simulator() && other.label() != start.reference.label())
        devices.others.push_back(with_scratch_cache(other));
    }
    if (start.reference.flags.empty())
      devices.others.push_back(with_scratch_cache(unoptimised(start.reference.target)));
    const auto beat = [this] { heartbeat(); };
    oracle_.emplace(trace_.file, result_.devices, options_.diagnosis.judge, beat);
    Requirements required;
    std::optional<Reproduction> shown =
        oracle_->measure(portable(start.test, testbed_.pool), required, attempts_at_start);
    if (!shown) return false;
    required.keeps_nan = start.finding && start.finding->cause == Cause::nan && shown->difference &&
                         std::isinf(shown->difference->values.largest_error);

    oracles_.emplace(options_.jobs, [this](const std::function<void()>& own_beat) {
      return Oracle(trace_.file, result_.devices, options_.diagnosis.judge, own_beat);
    });
    search_.emplace(*oracles_, testbed_.pool, beat, [this] { save(); });
    for (Step& step : start.test.steps) {
      const auto told = shown->expected.signatures.find(step.number);
      if (told != shown->expected.signatures.end()) step.parameters = told->second;
    }
    if (auto& difference = shown->difference)
      difference = oracle_->first_difference(start.test, shown->expected, shown->actual).value_or(*difference);
    search_->best = std::move(start.test);
    search_->shown = std::move(*shown);
    search_->required = required;
    if (start.finding)
      std::tie(result_.cause, result_.stepping) = std::tie(start.finding->cause, start.finding->stepping);
    if (start.is_one_launch)
      std::tie(result_.launch, result_.kernel) = std::tie(start.finding->launch, start.finding->kernel->name);
    save();
    result_.original = result_.reduced;
    position_ = start.position;
    if (position_) result_.original.work_items = start.work_items;
    result_.original.commands = trace_.survey.commands;
    result_.original.launches = trace_.survey.launches.count;
    return true;
  }

  void save() {
    result_.reduced = size_of(search_->best, testbed_.pool);
    result_.passed = search_->required;
    result_.shown = search_->shown;
    // Arithmetic that is undefined at all is reason enough for a vendor to refuse a report of wrong values.
    if (result_.cause == Cause::compiler && !result_.shown.actual.stop && result_.passed.objections.has_arithmetic())
      result_.cause = Cause::undetermined;
    if (progress_) progress_->describe(activity_ + ": " + result_.reduced.text());
    const Origin origin = replayed_origin(trace_.survey.facts, describe_origin(""));
    Device reference = result_.devices.reference.target.device;
    reference.id = Rebuilder::device;
    reference.formats.clear();
    FaultSummary summary = options_.summarise(result_);
    if (const auto& earlier = trace_.survey.facts.fault_summary;
        earlier && earlier->cause == summary.cause && same_driver_and_device(earlier->suspect, summary.suspect)) {
      summary.diagnosis = earlier->diagnosis;
      if (summary.workaround.empty()) summary.workaround = earlier->workaround;
    }
    summary.comparing = settings_of(options_.diagnosis.judge.compare);
    PendingFile output(options_.output);
    write_case(search_->best, search_->shown.expected, {origin, reference, summary}, testbed_.pool, output.create());
    output.commit();
  }

  void doing(const std::string& activity) {
    activity_ = activity;
    progress_.emplace(activity + ": " + result_.reduced.text(), 0);
  }

  /// Leaves a line for each change of size, which also serves where there is no terminal to redraw.
  void log_size(const std::string& activity) {
    progress_.reset();
    const std::string size = result_.reduced.text();
    if (size != std::exchange(logged_size_, size))
      print_to_stderr(formatted("{:4.0f} s  {}: {}\n", stopwatch_.seconds(), size, activity));
  }

  bool sweep(const Pass& pass) {
    doing(pass.activity);
    const bool changed = search_->sweep(pass);
    log_size(pass.activity);
    return changed;
  }

  /// A smaller case may have become quick enough to simulate.
  void simulate_and_tighten() {
    doing("checking that it is well defined");
    const TestCase test = portable(search_->best, testbed_.pool);
    oracle_->try_simulator(test, search_->shown.expected, search_->required);
    if (!search_->required.simulates) oracle_->try_probes(test, search_->required);
    tighten();
  }

  /// A smaller case may have lost what kept another device from agreeing.
  void tighten() {
    doing("checking that it is well defined");
    oracle_->tighten(portable(search_->best, testbed_.pool), search_->shown.expected, search_->required);
    save();
  }

  void flatten_sources() {
    std::set<Id> programs;
    for (const Step& step : search_->best.steps) {
      const auto* build = step.as<Build>();
      if (build == nullptr) continue;
      const auto* creation = search_->best.creation(build->program)->as<CreateProgram>();
      if (creation != nullptr && creation->form == ProgramForm::source) programs.insert(build->program);
    }
    if (programs.empty() && result_.reduced.launches > 0)
      result_.warnings.add("the trace does not hold the kernel's source, so that is not reduced");
    doing("resolving includes and macros");
    for (const Id program : programs) {
      try {
        flatten(program);
      } catch (const Error& error) {
        result_.warnings.add(formatted("the source of program {} is not reduced: {}", program, error.what()));
      }
    }
    log_size("resolving includes and macros");
  }

  void flatten(Id program) {
    // Only the suspect's own macros are sure to keep the fault, but they may choose code that no other compiler takes.
    for (const Configuration& compiler : {Configuration{result_.devices.suspect}, result_.devices.reference}) {
      TestCase flat = flattened(search_->best, program, oracle_->benches(), compiler);
      // The source is parsed for the first time, so whatever is said of it was so before.
      search_->required.objections.add(prepare_checks(flat, {}, testbed_.pool));
      TestCase spaced = flat;
      spaced.respaced = true;
      spaced.set_source(program, tokenise(flat.source(program)));
      if (search_->attempt(std::move(spaced)) || search_->attempt(flat)) return;
      if (flat.identity() != search_->best.identity()) continue;
      search_->best = std::move(flat);
      return;
    }
    throw Error("the fault does not survive resolving its includes and macros");
  }

  void shrink_commands() {
    sweep(drop_commands(Setup::dropped));
    sweep(drop_idle_setup());
    sweep(drop_commands(Setup::kept));
    sweep(drop_idle_setup());
    sweep(drop_events());
  }

  void shrink_data() {
    sweep(plainer_arguments());
    while (sweep(fewer_work_items(Groups::may_shrink))) continue;
    while (sweep(smaller_memory(testbed_.pool))) continue;
  }

  void drop_unused() {
    while (sweep(drop_unused_declarations())) continue;
    sweep(drop_parameters());
  }

  /// The large cuts come first, since every later candidate builds faster for them.
  void shrink_source(Batching batching) {
    for (size_t depth = 0; depth < statement_depths(search_->best); ++depth) {
      if (sweep(drop_statements(depth, batching)))
        while (sweep(drop_unused_declarations())) continue;
    }
    sweep(unwrap_statements());
    sweep(zero_initialisers());
    drop_unused();
    sweep(plainer_declarations());
    sweep(inline_functions());
    sweep(drop_punctuation());
    sweep(replace_variables());
    sweep(simplify_expressions());
    drop_unused();
    sweep(drop_punctuation());
  }

  /// No check watches these steps. So whatever the checks find afterwards may be their doing, and undoes them.
  void shrink_until_simulated() {
    const auto before = std::tuple(search_->best, search_->shown, search_->required);
    const bool has_fewer = sweep(fewer_work_items(Groups::whole));
    if (sweep(plainer_arguments()) || has_fewer) simulate_and_tighten();
    if (search_->required.is_checked() && std::get<Requirements>(before).objections.cover(search_->required.objections))
      return;
    std::tie(search_->best, search_->shown, search_->required) = before;
    save();
  }

  /// Returns false if no way to do that keeps the fault and passes every check.
  bool compact() {
    const auto before = std::tuple(search_->best, search_->shown, search_->required);
    for (TestCase& candidate : compactions(search_->best, *position_, testbed_.pool)) {
      doing("keeping only the memory that the work-group uses");
      if (!search_->attempt(std::move(candidate))) continue;
      simulate_and_tighten();
      if (search_->required.sees_all() &&
          std::get<Requirements>(before).objections.cover(search_->required.objections)) {
        log_size("keeping only the memory that the work-group uses");
        return true;
      }
      std::tie(search_->best, search_->shown, search_->required) = before;
    }
    save();
    return false;
  }

  void shrink() {
    log_size(result_.launch != 0 ? formatted("launch {} goes wrong on its own", result_.launch)
                                 : "no launch goes wrong on its own");
    tighten();
    if (result_.launch == 0) shrink_commands();
    if (result_.reduced.work_items > work_items_simulated_at_once || !available_.simulator)
      while (sweep(fewer_work_items(Groups::whole))) continue;
    sweep(allocations_as_buffers());
    flatten_sources();
    trust_further_sources();
    sweep(drop_unreachable());
    sweep(drop_idle_setup());
    if (!position_ || result_.reduced.bytes <= most_bytes_uncompacted || !compact()) simulate_and_tighten();
    if (!search_->required.is_checked() && available_.simulator) shrink_until_simulated();
    if (!search_->required.guards_meaning()) return shrink_commands();

    shrink_data();
    sweep(drop_options());
    sweep(initialise_variables());
    if (result_.stepping) sweep(drop_apart_from(result_.stepping->first->statement));
    uint64_t kept_when_forgotten = search_->kept;
    for (Batching batching = Batching::in_bulk;; batching = Batching::singly) {
      const uint64_t kept_before = search_->kept;
      shrink_source(batching);
      shrink_commands();
      shrink_data();
      if (search_->kept != kept_before) {
        simulate_and_tighten();
      } else if (std::exchange(kept_when_forgotten, search_->kept) != search_->kept) {
        search_->forget_failures();
      } else {
        break;
      }
    }
    sweep(join_declarations());
    sweep(drop_options());
    sweep(plainer_inputs(testbed_.pool));
    simulate_and_tighten();
  }

  /// Measures the rate for the report, asks the other devices, and has the result diagnosed like any other trace.
  void confirm() {
    try {
      doing("confirming the result");
      const TestCase test = portable(search_->best, testbed_.pool);
      if (std::optional<Reproduction> shown = oracle_->measure(test, search_->required, attempts_for_report)) {
        search_->shown = std::move(*shown);
      } else {
        search_->required.attempts = search_->required.failures = 0;
        result_.warnings.add(
            "the reduced case did not go wrong again in the last runs, so the fault is rare or depends on timing");
      }
      save();
      progress_.reset();
      rediagnose();
      save();
      poll_devices(test);
      save();
    } catch (const Interrupted&) {
      result_.ending = Reduction::Ending::interrupted;
    }
  }

  void poll_devices(const TestCase& test) {
    for (const Target& target : catalog_.all()) {
      if (same_driver_and_device(target.device, available_.suspected) || target.is_simulator()) continue;
      const Results seen = oracle_->run_fresh({target}, test, std::min(poll_seconds, options_.diagnosis.judge.timeout));
      // One that refuses may only lack a feature.
      if (seen.stopped_as(StopKind::failed)) continue;
      (oracle_->agree(test, search_->shown.expected, seen) ? result_.right_on : result_.wrong_on)
          .push_back(device_label(target.device));
    }
  }

  void rediagnose() {
    // It would only wait the hang out again, several times.
    if (search_->required.hangs) return;
    DiagnoseOptions options = options_.diagnosis;
    options.budget = closing_diagnosis_seconds;
    options.judge.compare.types.clear();
    const Diagnosis diagnosis = diagnose(OpenTrace(options_.output), options);
    if (!diagnosis.findings.empty()) result_.reduced_stepping = diagnosis.findings[0].stepping;
    if (!diagnosis.complete || diagnosis.findings.empty() || diagnosis.findings[0].cause == Cause::undetermined) return;
    result_.cause = diagnosis.findings[0].cause;
    if (blame_for(result_.cause) != Blame::driver) result_.own_fault = diagnosis.findings[0];
  }

  const OpenTrace& trace_;
  const ReduceOptions& options_;
  Stopwatch stopwatch_;
  ScratchFolder caches_;
  Catalog catalog_;
  const Devices available_ = choose_devices(trace_, options_.diagnosis, catalog_);
  Testbed testbed_{trace_, available_, options_.diagnosis};
  Reduction result_;
  std::optional<Oracle> oracle_;
  std::optional<OraclePool> oracles_;
  std::optional<Search> search_;
  std::optional<Progress> progress_;
  std::optional<double> position_;  ///< Of the slice that it has started from, if it has.
  std::string activity_;
  std::string logged_size_;
};

}  // namespace

Reduction reduce(const OpenTrace& trace, const ReduceOptions& options) { return Reducer(trace, options).run(); }

}  // namespace clr
