#include "replay/diagnose/kernel_checks.hpp"

#include "trace/container.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

// What further launches of one kernel may cost.
constexpr uint64_t checks_of_kernel = 128;
constexpr uint64_t checks_of_shape = 32;
constexpr uint64_t work_items_of_kernel = 1U << 16;  ///< Under the simulator.
constexpr double seconds_for_kernel = 4;
// A compiler that gets a kernel wrong may also make its probes hang.
constexpr double least_seconds_for_probes = 20;
constexpr double patience = 50;

/// What decides a launch's addresses and branches, apart from the data in memory.
uint64_t shape_of(const Work& work) {
  const Launch& launch = *work.step.as<Launch>();
  Bytes all;
  for (const Size3* size : {&launch.offset, &launch.global, &launch.local}) append_bytes(all, raw_bytes(*size));
  for (const auto& [index, argument] : work.kernel->arguments) {
    append_bytes(all, raw_bytes(argument.amount));
    if (argument.kind == ArgKind::value) append_bytes(all, argument.value);
  }
  for (const Access& access : work.effects.accesses)
    append_bytes(all, raw_bytes(std::array{access.memory->size, access.memory->flags}));
  return hash_of(all).low;
}

std::vector<Configuration> real_devices(const Devices& devices) {
  std::vector<Configuration> all = devices.references;
  if (devices.suspect) all.insert(all.begin(), {*devices.suspect});
  std::erase_if(all, [](const Configuration& each) { return each.target.is_simulator(); });
  if (all.size() == 1 && all[0].flags.empty()) all.push_back(unoptimised(all[0].target));
  return all;
}

}  // namespace

KernelChecks::KernelChecks(Testbed& testbed, Diagnosis& diagnosis)
    : testbed_(testbed),
      checker_(testbed.benches, real_devices(testbed.devices), testbed.devices.simulator,
               {.suppresses =
                    [&testbed](const KernelInfo& kernel, FaultKind kind, const SourcePlace& place) {
                      return testbed.suppressions.cover(cause_of(kind), kernel.name, place);
                    },
                .compare = diagnosis.options.judge.compare}),
      diagnosis_(diagnosis) {}

LooseKernel& KernelChecks::loose(const Work& launch, const Configuration& device) {
  const KernelRef& kernel = launch.kernel->info;
  return loose_.try_emplace({key_of(kernel), device.label()}, kernel, testbed_.benches, device).first->second;
}

bool KernelChecks::wants(const Work& work) const {
  if (!work.is_launch()) return false;
  const auto found = histories_.find(name_of(work.effects.kernel));
  if (found == histories_.end() || found->second.checks == 0) return true;
  const History& history = found->second;
  if (history.checks >= checks_of_kernel || history.seconds >= seconds_for_kernel ||
      diagnosis_.has_fault(work.effects.kernel))
    return false;
  const auto shape = history.shapes.find(shape_of(work));
  if (shape == history.shapes.end()) return history.work_items < 2 * work_items_of_kernel;
  return shape->second < checks_of_shape && history.work_items < work_items_of_kernel;
}

void KernelChecks::note_plain_run(const Work& launch, double seconds) {
  double& longest = histories_[name_of(launch.effects.kernel)].longest_plain_run;
  longest = std::max(longest, seconds);
}

Examination KernelChecks::examine(const Work& launch, const State& before, CheckEffort effort) {
  const Stopwatch stopwatch;
  History& history = histories_[name_of(launch.effects.kernel)];
  checker_.limit_probes(
      std::min(testbed_.benches.timeout, least_seconds_for_probes + patience * history.longest_plain_run));
  Examination examination = checker_.examine(launch, before, effort);
  const Coverage& coverage = examination.coverage;
  const std::string& name = launch.effects.kernel->name;
  // The first check pays for the build.
  if (history.checks > 0 || !coverage.is_full()) history.seconds += stopwatch.seconds();
  ++history.checks;
  if (coverage.probed_on.empty()) history.work_items += work_items_of(*launch.step.as<Launch>());
  ++history.shapes[shape_of(launch)];
  if (coverage.is_full() && !history.checked_in_full) ++diagnosis_.kernels_checked;
  history.checked_in_full |= coverage.is_full();
  for (Finding& finding : findings_of({examination.suppressed}, launch)) diagnosis_.add_suppressed(std::move(finding));
  // Undefined behaviour that has no cause of its own must be heard of, whatever else is found.
  for (const Omission& each : coverage.omissions) {
    if (each.kind == Omission::Kind::unknown_report)
      diagnosis_.warnings.add(formatted("kernel {}: Oclgrind reports \"{}\" at line {}, which is undefined behaviour",
                                        name, each.detail, each.line));
  }
  if (!history.checked_in_full && findings_of(examination, launch).empty()) {
    diagnosis_.omissions.emplace_back(name, coverage.omissions.back());
    history.checks = checks_of_kernel;
  }
  return examination;
}

std::vector<Finding> findings_of(const Examination& examination, const Work& launch) {
  std::vector<Finding> findings;
  for (const Fault& fault : examination.faults) {
    if (fault.kind == FaultKind::signed_overflow) continue;
    Finding& finding = findings.emplace_back(finding_about(launch, cause_of(fault.kind), Conclusion::kernel_fault));
    finding.fault = fault;
    if (!fault.seen_on.empty()) continue;
    finding.add(is_arithmetic(fault.kind) ? Evidence::Kind::zero_divisor : Evidence::Kind::simulator_report,
                {.launch = finding.launch, .quote = fault.detail});
    if (launch.step.as<Launch>()->local == Size3{} && fault.kind != FaultKind::uninitialized)
      finding.add(Evidence::Kind::groups_chosen);
  }
  return findings;
}

}  // namespace clr
