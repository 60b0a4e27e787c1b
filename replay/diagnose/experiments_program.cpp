// Experiments that look for a fault in the kernel, or for choices that OpenCL leaves to the device.

#include "replay/diagnose/experiments.hpp"
#include "replay/run/preprocess.hpp"
#include "replay/source/signatures.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

constexpr uint64_t guard_size = 64U << 10;

void note_examination(Investigation& investigation, Examination examination) {
  for (Finding& finding : findings_of(examination, investigation.subject.launch()))
    investigation.conclude(std::move(finding));
  const Coverage& coverage = examination.coverage;
  if (!coverage.probed_on.empty()) investigation.note(probes_clean, {.device = coverage.probed_on});
  if (coverage.is_simulated) investigation.note(simulator_clean);
  if (!coverage.is_full()) investigation.doubt(doubt_omission, {.omission = coverage.omissions.back()});
  for (const Fault& fault : examination.faults) {
    if (fault.kind == FaultKind::signed_overflow)
      investigation.doubt(doubt_overflow, {.number = fault.incidents[0].place.line});
  }
}

/// The launch with its sources as the suspect's preprocessor leaves them.
Work as_suspect_reads_it(const Investigation& investigation) {
  const Work& work = investigation.work();
  return with_program(work, edited_program(work.kernel->info->program, [&](ProgramInfo& program) {
                        if (program.creation.form != ProgramForm::source || !program.build) return;
                        const std::string text =
                            preprocessed(program, investigation.testbed.benches, {*investigation.suspect()});
                        program.creation.content = Blob::holding(bytes_of(text));
                        program.build = without_preprocessing(*program.build);
                      }));
}

}  // namespace

void check_arguments(Investigation& investigation) {
  const Work& work = investigation.work();
  const KernelInfo& kernel = *work.effects.kernel;
  Signatures signatures(investigation.testbed.pool);
  for (const Access& access : work.effects.accesses) {
    if (!access.argument || access.memory->image) continue;
    const auto excess_on = [&](const Device& device) {
      const uint64_t limit = limit_of(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
      if (access.memory->size <= limit || !signatures.parameter(kernel, *access.argument).is_constant)
        return std::string();
      return formatted("{} is a constant buffer of {} bytes, and its limit is {}",
                       describe_argument(kernel, *access.argument), access.memory->size, limit);
    };
    const Device& suspect = investigation.testbed.devices.suspected;
    if (const std::string excess = excess_on(suspect); !excess.empty())
      throw MissingFeature(formatted("{} cannot run {}: {}", device_label(suspect), work.description(), excess));
    if (const std::string excess = excess_on(investigation.subject.reference.target.device); !excess.empty())
      return investigation.reject_reference(excess);
    const auto is_alias = [&](const Access& other) {
      return &other != &access && other.memory->root == access.memory->root && (other.writes || access.writes) &&
             other.where.bounds().overlaps(access.where.bounds());
    };
    if (std::ranges::any_of(work.effects.accesses, is_alias) &&
        signatures.parameter(kernel, *access.argument).is_restrict)
      investigation.doubt(doubt_restrict, {.memory = describe_argument(kernel, *access.argument)});
  }
}

void check_kernel(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  Examination examination = investigation.checks.examine(subject.launch(), subject.before, CheckEffort::thorough);
  // An access that only the memory's flags forbid changes no result.
  const auto can_change_results = [](const Fault& each) {
    return !each.overrun || each.overrun->kind != Overrun::Kind::forbidden;
  };
  investigation.is_excused =
      examination.faults.empty() && std::ranges::any_of(examination.suppressed, can_change_results);
  investigation.is_probed = !examination.coverage.probed_on.empty();
  investigation.divisions_unchecked = !examination.coverage.arithmetic && investigation.features().integer_division;
  if (!subject.whole) investigation.simulated = examination.results;
  note_examination(investigation, std::move(examination));
}

void guard_buffers(Investigation& investigation) {
  if (investigation.is_probed) return;
  const auto guarded = [&](uint8_t fill) {
    BenchContext context = investigation.testbed.benches;
    context.guard = {guard_size, guard_size, fill};
    return Bench(context, investigation.subject.reference).run(investigation.work(), investigation.subject.before);
  };
  const Results zeros = guarded(plain_fill);
  const Results poison = guarded(poison_fill);
  if (zeros.stop || poison.stop)
    return investigation.note(guards_not_tried, {.quote = (zeros.stop ? zeros : poison).stop->reason});
  const bool writes = !zeros.broken_guards.empty() || !poison.broken_guards.empty();
  // Results that vary anyway say nothing about the guards.
  const bool reads = !investigation.features().atomics && !investigation.agree(zeros, poison) &&
                     investigation.agree(zeros, guarded(plain_fill)) &&
                     investigation.agree(poison, guarded(poison_fill));
  if (!writes && !reads) return investigation.note(guards_clean);
  investigation.note(writes ? guard_written : guard_read);
  investigation.conclude(Cause::out_of_bounds,
                         writes ? Conclusion::writes_beside_buffer : Conclusion::reads_beside_buffer);
}

void fix_group_size(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  Work grouped = investigation.work();
  if (!investigation.features().observes_groups || !choose_plausible_groups(grouped.step)) return;
  Work singly = investigation.work();
  Launch& launch = *singly.step.as<Launch>();
  std::fill_n(launch.local.begin(), launch.dimensions, 1);
  const Results small = investigation.sorted(investigation.testbed.run(subject.reference, singly, subject.before));
  const Results large = investigation.sorted(investigation.testbed.run(subject.reference, grouped, subject.before));
  if (small.stop || large.stop) return investigation.doubt(doubt_group_size);
  if (investigation.agree(small, large) && investigation.agree(large, subject.expected))
    return investigation.note(group_size_ruled_out);
  investigation.note(group_size_matters);
  investigation.conclude(Cause::undetermined, Conclusion::depends_on_group_size);
}

void share_macros(Investigation& investigation) {
  if (!investigation.features().device_dependent) return;
  const Divergence& subject = investigation.subject;
  Results shared{.stop = Stop()};
  try {
    if (investigation.suspect())
      shared = investigation.sorted(
          investigation.testbed.run(subject.reference, as_suspect_reads_it(investigation), subject.before));
  } catch (const Error&) {
    // The doubt below says so.
  }
  if (investigation.agree(shared, subject.expected)) return investigation.note(macros_ruled_out);
  if (!investigation.agree(shared, subject.actual) || !investigation.reordered.empty())
    return investigation.doubts_unless_cured.push_back({doubt_macros});
  investigation.note(macros_matter);
  investigation.conclude(Cause::undefined, Conclusion::depends_on_macros);
}

void simulate(Investigation& investigation) {
  // Copying much memory to the simulator is not worth it where the suspect has contradicted itself.
  constexpr uint64_t most_bytes_if_cured = 256U << 20;
  if (!investigation.is_probed || !investigation.testbed.devices.simulator) return;
  uint64_t bytes = 0;
  for (const auto& [id, use] : roots_of({&investigation.work(), 1})) bytes += use.root->size;
  if (investigation.cured_unoptimised && bytes > most_bytes_if_cured) return;
  Examination examination = investigation.checks.checker().simulate(investigation.work(), investigation.subject.before);
  if (examination.results) investigation.simulated = investigation.sorted(*examination.results);
  note_examination(investigation, std::move(examination));
}

// Unoptimised code wraps, and lets any pointer reach any memory. An optimiser that gives another result only where it
// may assume otherwise has met a kernel that breaks the rule.
void drop_assumptions(Investigation& investigation) {
  if (!investigation.simulated || !investigation.reordered.empty()) return;
  const Target& simulator = *investigation.testbed.devices.simulator;
  const auto is_right_with = [&](const char* flag) {
    return investigation.agree(investigation.run({simulator, {.add = flag}}), *investigation.simulated);
  };
  const Results assuming = investigation.run({simulator});
  if (assuming.stop || investigation.agree(assuming, *investigation.simulated)) return;
  if (is_right_with("-fwrapv")) {
    investigation.note(overflow_matters);
    investigation.conclude(Cause::undetermined, Conclusion::probable_overflow);
  } else if (is_right_with("-relaxed-aliasing")) {
    investigation.note(aliasing_matters);
    investigation.conclude(Cause::undefined, Conclusion::breaks_aliasing);
  }
}

}  // namespace clr
