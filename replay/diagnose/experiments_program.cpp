// Experiments that look for a fault in the kernel, or for freedom that OpenCL leaves to the device.

#include "replay/diagnose/investigation.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t guard_size = 64U << 10;

bool is_permutation(const Trial& trial, const Difference& difference) {
  const auto sorted = [&](const Results& results) {
    const Bytes bytes = read_blob(results.after.at(difference.memory->id), trial.lab.pool);
    const Scalar scalar{ScalarKind::unsigned_integer, difference.values.samples[0].size};
    std::vector<uint64_t> values;
    for (size_t at = 0; at + scalar.size <= bytes.size(); at += scalar.size) values.push_back(scalar.bits(&bytes[at]));
    std::sort(values.begin(), values.end());
    return values;
  };
  return sorted(trial.subject.expected) == sorted(trial.subject.actual);
}

}  // namespace

void simulate(Trial& trial) {
  Check check = trial.checker.check(trial.work(), trial.subject.before, true);
  trial.simulated = std::move(check.results);
  for (Finding& finding : check.findings) {
    finding.evidence.insert(finding.evidence.end(), trial.evidence.begin(), trial.evidence.end());
    if (!trial.differences.agree()) finding.difference = trial.differences.different[0];
    trial.findings.push_back(std::move(finding));
  }
  if (check.doubt.empty()) {
    trial.evidence.emplace_back(
        "ruled out by Oclgrind, on the whole launch: races, divergent barriers, bounds, uninitialised values");
  } else {
    trial.doubts.push_back("a fault in the kernel, since " + check.doubt);
  }
}

void guard_buffers(Trial& trial) {
  const auto guarded = [&](uint8_t fill) {
    BenchSetup setup = trial.lab.setup(trial.subject.reference);
    setup.guard = {guard_size, guard_size, fill};
    return trial.run(setup);
  };
  const Results zeros = guarded(plain_fill);
  const Results poison = guarded(poison_fill);
  if (zeros.stop || poison.stop)
    return trial.evidence.push_back("guard zones could not be tried: " + (zeros.stop ? zeros : poison).stop->reason);
  const bool writes = !zeros.broken_guards.empty() || !poison.broken_guards.empty();
  // Results that vary anyway say nothing about the guards.
  const bool reads = !trial.agree(zeros, poison) && trial.agree(zeros, guarded(plain_fill)) &&
                     trial.agree(poison, guarded(poison_fill));
  if (!writes && !reads)
    return trial.evidence.push_back("ruled out by guard zones: reads and writes beside its buffers");
  trial.evidence.emplace_back(writes ? "it changed the guard zone around one of its buffers"
                                     : "its results change with what the guard zones around its buffers hold");
  trial.conclude(
      Cause::out_of_bounds,
      formatted("Kernel {} is at fault: it {} outside a buffer.", trial.kernel_name(), writes ? "writes" : "reads"),
      "Check its indices against the buffers' sizes; a global size that was rounded up needs a guard in the kernel.");
}

void compare_unordered(Trial& trial) {
  const std::vector<Difference>& all = trial.differences.different;
  // Without atomics a kernel has no right to another order: that would be wrong indices.
  if (!trial.uses_atomics() ||
      !std::all_of(all.begin(), all.end(), [&](const Difference& each) { return is_permutation(trial, each); }))
    return;
  trial.evidence.emplace_back("sorted, the two results are equal");
  trial.conclude(
      Cause::order,
      formatted("Kernel {} gives the same values in another order, as its atomics allow.", trial.kernel_name()),
      "Nothing is wrong unless later code relies on the order; if it does, sort the results first.");
}

void fix_group_size(Trial& trial) {
  if (trial.work().step.as<Launch>()->local != Size3{}) return;
  Work singly = trial.work();
  Launch& launch = *singly.step.as<Launch>();
  std::fill_n(launch.local.begin(), launch.dimensions, 1);
  Bench reference(trial.lab.trace, trial.lab.pool, trial.lab.setup(trial.subject.reference));
  const Results small = reference.run(singly, trial.subject.before);
  const Results large = reference.run(with_plausible_groups(trial.work()), trial.subject.before);
  if (small.stop || large.stop)
    return trial.doubts.push_back("the work-group size, which the launch leaves to the driver");
  if (trial.agree(small, large) && trial.agree(large, trial.subject.expected)) {
    return trial.evidence.push_back("ruled out: the work-group size, which the launch leaves to the driver");
  }
  trial.evidence.emplace_back("on the reference too, its results change with the work-group size");
  trial.conclude(Cause::undetermined,
                 formatted("Kernel {} depends on the work-group size, which its launch leaves to each driver.",
                           trial.kernel_name()),
                 "Pass a local size to clEnqueueNDRangeKernel, and diagnose again.");
}

void wrap_signed_overflow(Trial& trial) {
  if (!trial.simulated || !trial.lab.simulator) return;
  // Unoptimised code wraps. An optimiser that gives another result only where it may assume no overflow has met one.
  const auto optimised = [&](const char* flags) {
    return trial.run(trial.lab.setup({*trial.lab.simulator, {flags, ""}}));
  };
  const Results assuming = optimised("");
  if (assuming.stop || trial.agree(assuming, *trial.simulated) || !trial.agree(optimised("-fwrapv"), *trial.simulated))
    return;
  trial.evidence.emplace_back("optimised, Oclgrind's results change too, unless it is told that signed integers wrap");
  trial.conclude(
      Cause::undetermined,
      formatted("Kernel {} probably overflows a signed integer, which is undefined; no compiler is to blame for that.",
                trial.kernel_name()),
      "Do the arithmetic that may overflow in an unsigned type, and diagnose again.");
}

}  // namespace clr
