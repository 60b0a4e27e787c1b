// Experiments that look for a fault in the kernel, or for freedom that OpenCL leaves to the device.

#include "replay/diagnose/experiments.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

constexpr uint64_t guard_size = 64U << 10;

bool is_permutation(const Investigation& investigation, const Difference& difference) {
  const auto sorted = [&](const Results& results) {
    const Bytes bytes = read_blob(results.after.at(difference.memory->id), investigation.testbed.pool);
    const Scalar scalar{ScalarKind::unsigned_integer, difference.values.samples[0].size};
    std::vector<uint64_t> values;
    for (size_t at = 0; at + scalar.size <= bytes.size(); at += scalar.size) values.push_back(scalar.bits(&bytes[at]));
    std::ranges::sort(values);
    return values;
  };
  return sorted(investigation.subject.expected) == sorted(investigation.subject.actual);
}

}  // namespace

void check_kernel(Investigation& investigation) {
  Examination examination =
      investigation.checks.examine(investigation.work(), investigation.subject.before, Effort::thorough);
  for (Finding& finding : findings_of(examination, investigation.work())) investigation.conclude(std::move(finding));
  const Coverage& coverage = examination.coverage;
  if (!coverage.probed_on.empty()) investigation.note(probes_clean, {.device = coverage.probed_on});
  if (coverage.is_simulated) investigation.note(simulator_clean);
  if (!coverage.is_full()) investigation.doubt(doubt_omission, {.omission = coverage.omissions.back()});
  for (const Fault& fault : examination.faults) {
    if (fault.kind == FaultKind::signed_overflow)
      investigation.doubt(doubt_overflow, {.number = fault.incidents[0].place.line});
  }
  investigation.divisions_unchecked = !examination.coverage.arithmetic && investigation.features().integer_division;
  investigation.simulated = std::move(examination.results);
}

void guard_buffers(Investigation& investigation) {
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
  const bool reads = !investigation.agree(zeros, poison) && investigation.agree(zeros, guarded(plain_fill)) &&
                     investigation.agree(poison, guarded(poison_fill));
  if (!writes && !reads) return investigation.note(guards_clean);
  investigation.note(writes ? guard_written : guard_read);
  investigation.conclude(Cause::out_of_bounds,
                         writes ? Conclusion::writes_beside_buffer : Conclusion::reads_beside_buffer);
}

void compare_unordered(Investigation& investigation) {
  const auto is_reordered = [&](const Difference& each) { return is_permutation(investigation, each); };
  // Without atomics a kernel has no right to another order: that would be wrong indices.
  if (!investigation.features().atomics || !std::ranges::all_of(investigation.differences.different, is_reordered))
    return;
  investigation.note(equal_when_sorted);
  investigation.conclude(Cause::order, Conclusion::reordered_by_atomics);
}

void fix_group_size(Investigation& investigation) {
  Work grouped = investigation.work();
  if (!choose_plausible_groups(grouped.step)) return;
  Work singly = investigation.work();
  Launch& launch = *singly.step.as<Launch>();
  std::fill_n(launch.local.begin(), launch.dimensions, 1);
  Bench reference(investigation.testbed.benches, investigation.subject.reference);
  const Results small = reference.run(singly, investigation.subject.before);
  const Results large = reference.run(grouped, investigation.subject.before);
  if (small.stop || large.stop) return investigation.doubt(doubt_group_size);
  if (investigation.agree(small, large) && investigation.agree(large, investigation.subject.expected))
    return investigation.note(group_size_ruled_out);
  investigation.note(group_size_matters);
  investigation.conclude(Cause::undetermined, Conclusion::depends_on_group_size);
}

void wrap_signed_overflow(Investigation& investigation) {
  if (!investigation.simulated) return;
  // Unoptimised code wraps. An optimiser that gives another result only where it may assume no overflow has met one.
  const Target& simulator = *investigation.testbed.devices.simulator;
  const Results assuming = investigation.run({simulator});
  if (assuming.stop || investigation.agree(assuming, *investigation.simulated) ||
      !investigation.agree(investigation.run({simulator, {.add = "-fwrapv"}}), *investigation.simulated))
    return;
  investigation.note(overflow_matters);
  investigation.conclude(Cause::undetermined, Conclusion::probable_overflow);
}

}  // namespace clr
