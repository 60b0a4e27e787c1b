// The order of the passes, and the bookkeeping around them.

#include "replay/reduce/reduce.hpp"

#include <utility>

#include "replay/diagnose/stages.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/reduce/flatten.hpp"
#include "replay/reduce/locate.hpp"
#include "replay/reduce/search.hpp"
#include "replay/report/fault_summary.hpp"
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
constexpr double closing_diagnosis_seconds = 60;

class Reducer {
 public:
  Reducer(const OpenTrace& trace, const ReduceOptions& options)
      : trace_(trace), options_(options), lab_(trace, options.diagnosis) {
    if (!lab_.suspect) {
      throw Error(
          formatted("the recorded device, {}, is not here, and every step has to be tried on it; reduce on that "
                    "machine, or name another --device",
                    device_label(*suspected_device(trace.survey))));
    }
  }

  Reduction run() {
    try {
      locate_fault(lab_, [this](Start start) { return begin(std::move(start)); });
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
    lanes_.reset();
    if (result_.ending == Reduction::Ending::finished) confirm();
    summarise();
    return std::move(result_);
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  void heartbeat() {
    throw_if_interrupted();
    if (progress_) progress_->show(0);
    if (lanes_ && elapsed() > options_.diagnosis.budget) throw OutOfTime();
  }

  /// Thousands of candidates should not end up in the user's own caches.
  Configuration with_scratch_cache(Configuration configuration) const {
    configuration.target.driver.cache = caches_.path();
    return configuration;
  }

  bool begin(Start start) {
    devices_ = {with_scratch_cache({*lab_.suspect}).target, with_scratch_cache(start.reference), lab_.simulator};
    for (const Configuration& other : lab_.references) {
      if (!other.target.is_simulator() && other.label() != start.reference.label())
        devices_.others.push_back(with_scratch_cache(other));
    }
    if (start.reference.flags.empty())
      devices_.others.push_back(with_scratch_cache({start.reference.target, {"-cl-opt-disable", ""}}));
    oracle_.emplace(trace_.file, devices_, options_.diagnosis.judge, [this] { heartbeat(); });
    Standard standard;
    std::optional<Evidence> evidence = oracle_->measure(portable(start.test, lab_.pool), standard, attempts_at_start);
    if (!evidence) return false;

    lanes_.emplace(options_.jobs, [this](const std::function<void()>& beat) {
      return Oracle(trace_.file, devices_, options_.diagnosis.judge, beat);
    });
    search_.emplace(*lanes_, lab_.pool, Search::Hooks{[this] { heartbeat(); }, [this] { save(); }});
    for (Step& step : start.test.steps) {
      const auto told = evidence->expected.signatures.find(step.number);
      if (told != evidence->expected.signatures.end()) step.parameters = told->second;
    }
    if (evidence->difference)
      evidence->difference = first_difference(start.test, evidence->expected, evidence->actual, lab_.pool,
                                              options_.diagnosis.judge.compare)
                                 .value_or(*evidence->difference);
    search_->best = std::move(start.test);
    search_->evidence = std::move(*evidence);
    search_->standard = standard;
    if (start.finding) cause_ = start.finding->cause;
    if (start.is_one_launch)
      std::tie(result_.launch, result_.kernel) = std::tie(start.finding->launch, start.finding->kernel->name);
    save();
    result_.original = result_.reduced;
    result_.original.commands = trace_.survey.commands;
    result_.original.launches = trace_.survey.launches;
    return true;
  }

  void save() {
    result_.reduced = size_of(search_->best, lab_.pool);
    result_.fault_summary = dossier_of(devices_, search_->standard, search_->evidence, cause_);
    if (progress_) progress_->describe(activity_ + ": " + result_.reduced.text());
    write();
  }

  void write() const {
    Origin origin = describe_origin(trace_.survey.facts.origin.application);
    origin.replayed = true;
    Device reference = devices_.reference.target.device;
    reference.id = Rebuilder::device;
    reference.formats.clear();
    PendingFile output(options_.output);
    write_case(search_->best, search_->evidence.expected, {origin, reference, result_.fault_summary}, lab_.pool,
               output.create());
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
      print_to_stderr(formatted("{:4.0f} s  {}: {}\n", elapsed(), size, activity));
  }

  bool sweep(const Pass& pass) {
    doing(pass.activity);
    const bool changed = search_->sweep(pass);
    log_size(pass.activity);
    return changed;
  }

  /// A smaller case may have become quick enough to simulate, or lost what kept another device from agreeing.
  void tighten(bool may_simulate) {
    doing("checking that it is well defined");
    oracle_->tighten(portable(search_->best, lab_.pool), search_->evidence.expected, search_->standard, may_simulate);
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
    for (const Runner* compiler : {&oracle_->suspect(), &oracle_->reference()}) {
      TestCase flat = flattened(search_->best, program, *compiler, lab_.pool, options_.diagnosis.judge.timeout);
      // The source is parsed for the first time, so whatever is said of it was so before.
      if (const auto syntax = parse_syntax(flat.source(program), flat.build_options(program)))
        search_->standard.complaints.insert(syntax->complaints.begin(), syntax->complaints.end());
      TestCase spaced = flat;
      spaced.respaced = true;
      spaced.set_source(program, tokenise(flat.source(program)));
      if (search_->attempt(std::move(spaced)) || search_->attempt(flat)) return;
      if (flat.identity() == search_->best.identity()) return void(search_->best = std::move(flat));
    }
    throw Error("the fault does not survive resolving its includes and macros");
  }

  void shrink_commands() {
    sweep(drop_commands(false));
    sweep(drop_idle_setup());
    sweep(drop_commands(true));
    sweep(drop_idle_setup());
    sweep(drop_events());
  }

  void shrink_data() {
    sweep(plainer_arguments());
    while (sweep(fewer_work_items(false))) continue;
    while (sweep(smaller_memory(lab_.pool))) continue;
  }

  void drop_unused() {
    while (sweep(drop_unused_declarations())) continue;
    sweep(drop_parameters());
  }

  /// The large cuts come first, since every later candidate builds faster for them.
  void shrink_source(bool first_round) {
    for (size_t depth = 0; depth < statement_depths(search_->best); ++depth) {
      if (sweep(drop_statements(depth, first_round)))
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

  /// No check watches these steps. So whatever the simulator finds afterwards may be their doing, and undoes them.
  void shrink_until_simulated() {
    const auto before = std::tuple(search_->best, search_->evidence, search_->standard);
    const bool has_fewer = sweep(fewer_work_items(true));
    if (sweep(plainer_arguments()) || has_fewer) tighten(true);
    if (search_->standard.simulates && std::get<Standard>(before).allows(search_->standard.complaints)) return;
    std::tie(search_->best, search_->evidence, search_->standard) = before;
    save();
  }

  void shrink() {
    log_size(result_.launch != 0 ? formatted("launch {} goes wrong on its own", result_.launch)
                                 : "no launch goes wrong on its own");
    tighten(false);
    if (result_.launch == 0) shrink_commands();
    if (result_.reduced.work_items > work_items_simulated_at_once || !lab_.simulator)
      while (sweep(fewer_work_items(true))) continue;
    sweep(allocations_as_buffers());
    flatten_sources();
    trust_further_sources();
    sweep(drop_unreachable());
    sweep(drop_idle_setup());
    tighten(true);
    if (!search_->standard.simulates && lab_.simulator) shrink_until_simulated();
    if (!search_->standard.guards_meaning()) return shrink_commands();

    shrink_data();
    sweep(drop_options());
    sweep(initialise_variables());
    uint64_t kept_when_forgotten = search_->kept;
    for (bool first_round = true;; first_round = false) {
      const uint64_t kept_before = search_->kept;
      shrink_source(first_round);
      shrink_commands();
      shrink_data();
      if (search_->kept != kept_before) {
        tighten(true);
      } else if (std::exchange(kept_when_forgotten, search_->kept) != search_->kept) {
        search_->forget_failures();
      } else {
        break;
      }
    }
    sweep(join_declarations());
    sweep(drop_options());
    sweep(plainer_inputs(lab_.pool));
    tighten(true);
  }

  /// Measures the rate for the report, asks the other devices, and has the result diagnosed like any other trace.
  void confirm() {
    try {
      doing("confirming the result");
      const TestCase test = portable(search_->best, lab_.pool);
      if (std::optional<Evidence> evidence = oracle_->measure(test, search_->standard, attempts_for_report)) {
        search_->evidence = std::move(*evidence);
      } else {
        search_->standard.attempts = search_->standard.failures = 0;
        result_.warnings.add(
            "the reduced case did not go wrong again in the last runs, so the fault is rare or depends on timing");
      }
      save();
      progress_.reset();
      rediagnose();
      save();
      poll_devices(result_.fault_summary, test, search_->evidence.expected, *oracle_, lab_);
      write();
    } catch (const Interrupted&) {
      result_.ending = Reduction::Ending::interrupted;
    }
  }

  void rediagnose() {
    // It would only wait the hang out again, several times.
    if (search_->standard.hangs) return;
    DiagnoseOptions options = options_.diagnosis;
    options.budget = closing_diagnosis_seconds;
    options.judge.compare.types.clear();
    const Diagnosis diagnosis = diagnose(OpenTrace(options_.output), options);
    if (!diagnosis.complete || diagnosis.findings.empty() || diagnosis.findings[0].cause == Cause::undetermined) return;
    cause_ = diagnosis.findings[0].cause;
    if (cause_ != Cause::compiler && cause_ != Cause::runtime)
      result_.warnings.add("this is no case for a vendor, says a diagnosis of it: " + diagnosis.findings[0].verdict);
  }

  void summarise() {
    const Standard& standard = search_->standard;
    result_.reference = devices_.reference.label();
    for (const Id program : search_->best.editable) result_.sources.push_back(search_->best.source(program));
    result_.tried = search_->tried;
    result_.kept = search_->kept;
    result_.seconds = elapsed();
    result_.warnings.add(trace_.survey.warnings);
    const bool is_finished = result_.ending == Reduction::Ending::finished;
    if (libclang() == nullptr) result_.warnings.add("libclang is not installed, so the source is not reduced");
    if (!standard.simulates) {
      result_.warnings.add(
          formatted("{}, so nothing vouches that the kernel is well defined, and what it computes is not reduced",
                    !lab_.simulator ? "Oclgrind is not installed"
                    : is_finished   ? "Oclgrind cannot run it, or takes too long"
                                    : "it ended before Oclgrind had run it"));
    } else if (!standard.simulator_agrees && !standard.second_opinion) {
      result_.warnings.add(
          "no second implementation agrees with the reference, so the expected values are in doubt, and what the "
          "kernel computes is not reduced");
    }
    if (!standard.complaints.empty())
      result_.warnings.add(
          "it may be an undefined program, since the checks have objected to it from their first run: " +
          joined({standard.complaints.begin(), standard.complaints.end()}, "; "));
  }

  const OpenTrace& trace_;
  const ReduceOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ScratchFolder caches_;
  Lab lab_;
  Devices devices_;
  Cause cause_ = Cause::undetermined;
  std::optional<Oracle> oracle_;
  std::optional<Lanes> lanes_;
  std::optional<Search> search_;
  std::optional<Progress> progress_;
  std::string activity_;
  std::string logged_size_;
  Reduction result_;
};

}  // namespace

Reduction reduce(const OpenTrace& trace, const ReduceOptions& options) { return Reducer(trace, options).run(); }

}  // namespace clr
