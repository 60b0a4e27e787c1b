#include "replay/diagnose/lab.hpp"

#include "replay/compare/value_map.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// A kernel that overruns a buffer a little should spoil its own results, not the worker's heap.
constexpr Guard crumple_zone{0, 4096, 0};

}  // namespace

bool same_kernel(const KernelRef& first, const KernelRef& second) {
  return first && second && first->name == second->name && first->program->built_at == second->program->built_at;
}

const Device* suspected_device(const Survey& survey) {
  return survey.facts.fault_summary ? &survey.facts.fault_summary->suspect : survey.device ? &*survey.device : nullptr;
}

Lab::Lab(const OpenTrace& opened, const DiagnoseOptions& chosen)
    : trace(opened),
      options(chosen),
      pool(opened.file),
      types(opened.file, chosen.judge.compare.types),
      progress_("starting", opened.survey.commands) {
  choose_devices();
  diagnosis.launches = trace.survey.launches;
  diagnosis.warnings.add(trace.survey.warnings);
}

void Lab::choose_devices() {
  const Device* recorded = suspected_device(trace.survey);
  if (!options.device.empty()) {
    suspect = catalog.choose(options.device);
  } else if (recorded == nullptr) {
    suspect = catalog.choose("cpu");
  } else if (auto found = catalog.find_recorded(*recorded); found && same_driver_and_device(found->device, *recorded)) {
    suspect = std::move(found);
  }
  if (!suspect && trace.survey.facts.fault_summary) {
    throw Error(
        formatted("the trace was reduced for {}, which is not here, and holds a reference's results; name a --device",
                  device_label(*recorded)));
  }
  if (suspect) require_device_suffices(trace, *suspect);
  const Device& suspected = suspect ? suspect->device : *recorded;
  diagnosis.suspect = suspect ? device_label(suspected)
                              : formatted("the recording, made on {}, which is not here", device_label(suspected));

  const auto add = [&](const Target& target, const FlagChange& flags) {
    const auto is_it = [&](const Configuration& each) {
      return same_driver_and_device(each.target.device, target.device);
    };
    if ((same_driver_and_device(target.device, suspected) && flags.empty()) ||
        std::any_of(references.begin(), references.end(), is_it))
      return;
    if (trace.survey.needs.lacking(target.device, trace.survey.facts.devices, trace.file).empty())
      references.push_back({target, flags});
  };
  if (!options.reference.empty()) {
    references.push_back({catalog.choose(options.reference)});
    require_device_suffices(trace, references[0].target);
  }
  for (const Target& target : catalog.other_cpus({suspected})) add(target, {});
  for (const Target& target : catalog.other_cpus({})) add(target, {});
  simulator = catalog.find_simulator();
  if (simulator) {
    // Its default limits are small, and nothing but a setting.
    simulator->driver.environment.insert({{"OCLGRIND_GLOBAL_MEM_SIZE", "4000000000"},
                                          {"OCLGRIND_LOCAL_MEM_SIZE", "4194304"},
                                          {"OCLGRIND_CONSTANT_MEM_SIZE", "134217728"},
                                          {"OCLGRIND_MAX_WGSIZE", "8192"}});
    add(*simulator, {"-cl-opt-disable", ""});
  } else {
    diagnosis.warnings.add(
        "Oclgrind is not installed, so kernels cannot be checked for races, bounds or uninitialised values");
  }
  if (references.empty() && suspect) {
    references.push_back({*suspect, {"-cl-opt-disable", ""}});
    diagnosis.warnings.add(
        "no other implementation here can run the trace, so the reference is the same device, unoptimised");
  }
  if (references.empty()) require_device_suffices(trace, catalog.choose("cpu"));
  if (references.empty()) throw Error("no device here can run the trace");
  diagnosis.reference = references[0].label();
  diagnosis.suspect_device = suspected;
  diagnosis.suspect_is_here = suspect.has_value();
  diagnosis.reference_device = references[0].target.device;
}

void Lab::heartbeat() {
  progress_.show(at_);
  if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() > options.budget)
    throw OutOfTime();
}

void Lab::doing(const std::string& activity, CommandNumber at) {
  progress_.describe(activity);
  at_ = at;
  heartbeat();
}

BenchSetup Lab::setup(const Configuration& configuration) {
  return {.configuration = configuration, .guard = crumple_zone, .timeout = options.judge.timeout, .heartbeat = [this] {
            heartbeat();
          }};
}

Results Lab::run_once(BenchSetup bench, const Work& work, const State& before) {
  return Bench(trace, pool, std::move(bench)).run(work, before);
}

Differences Lab::compare(std::span<const Work> works, const Results& expected, const Results& actual) {
  Differences differences;
  if (expected.after == actual.after && expected.readbacks == actual.readbacks) return differences;
  Contents contents;
  const auto judge = [&](const Access& access, const Blob& first, const Blob& second) {
    if (first == second) return;
    ReadbackPair pair{access, contents.segments(access), {&first, &pool}, {&second, &pool}};
    for (Contents::Segment& segment : pair.segments) segment.provenance.initialised = true;
    for (Contents::Segment& segment : pair.segments) segment.provenance.tainted = false;
    Difference difference{access.memory, compare_values(pair, types, options.judge.compare.tolerance)};
    if (difference.values.different > 0) {
      if (differences.agree())
        difference.values.map = map_values(pair, difference.values, types, options.judge.compare);
      differences.different.push_back(std::move(difference));
    } else if (difference.values.close > 0) {
      differences.close.push_back(std::move(difference));
    }
  };
  for (const Work& work : works) {
    if (work.step.as<Release>() == nullptr) contents.apply(work.step, work.effects);
    const CommandNumber number = work.step.number;
    if (work.step.as<Read>() != nullptr && expected.readbacks.contains(number) && actual.readbacks.contains(number)) {
      judge(work.effects.accesses[0], expected.readbacks.at(number), actual.readbacks.at(number));
    }
  }
  for (const auto& [id, use] : roots_of(works)) {
    const MemoryRef& root = use.first;
    if (expected.after.contains(id) && actual.after.contains(id))
      judge({root, root->in_root({}, root->whole())}, expected.after.at(id), actual.after.at(id));
  }
  return differences;
}

const std::string& Lab::source_of(const Work& work) {
  const auto [entry, is_new] = sources_.try_emplace(work.effects.kernel->program);
  for (const ProgramRef& unit : is_new ? source_units(entry->first) : std::vector<ProgramRef>()) {
    entry->second += unit->build->options + "\n" + read_text(unit->creation.content, trace.file);
    for (const IncludedFile& file : unit->build->files) entry->second += read_text(file.content, trace.file);
    for (const auto& [name, content] : unit->headers) entry->second += read_text(content, trace.file);
  }
  return entry->second;
}

Finding Lab::about(const Work& work, Cause cause) {
  return {.cause = cause, .launch = work.effects.launch, .command = work.step.number, .kernel = work.effects.kernel};
}

void Lab::report(Finding finding) {
  for (Finding& known : diagnosis.findings) {
    const bool same_subject =
        finding.kernel ? same_kernel(known.kernel, finding.kernel) : !known.kernel && known.advice == finding.advice;
    const auto is_known_line = [&](const SourceLine& line) {
      return std::any_of(known.lines.begin(), known.lines.end(),
                         [&](const SourceLine& each) { return each.line == line.line && each.file == line.file; });
    };
    const bool same_place = known.lines.empty() || finding.lines.empty() ||
                            std::any_of(finding.lines.begin(), finding.lines.end(), is_known_line);
    if (known.cause != finding.cause || !((same_subject && same_place) || finding.cause == Cause::rounding)) continue;
    if (!known.difference && finding.difference) known = std::move(finding);
    return;
  }
  diagnosis.findings.push_back(std::move(finding));
}

bool Lab::has_fault(const KernelRef& kernel) const {
  return std::any_of(diagnosis.findings.begin(), diagnosis.findings.end(),
                     [&](const Finding& each) { return !is_harmless(each.cause) && same_kernel(each.kernel, kernel); });
}

}  // namespace clr
