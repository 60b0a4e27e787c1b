#include "replay/checks/device_checker.hpp"

#include "replay/source/language_features.hpp"
#include "trace/descriptions.hpp"

namespace clr {
namespace {

using enum Omission::Kind;

/// A launch up to this size is confirmed whole, and a larger one on the groups where the fault was seen.
constexpr uint64_t most_items_whole = 256;
/// A slice may wait for ever for a group that is not in it.
constexpr double witness_seconds = 30;
constexpr double simulated_witness_seconds = 3;
constexpr uint64_t most_witness_bytes = uint64_t{64} << 20;

CheckSet checks_for(FaultKind kind) {
  const bool is_value =
      kind != FaultKind::out_of_bounds && kind != FaultKind::race && kind != FaultKind::barrier_divergence;
  return {.bounds = kind == FaultKind::out_of_bounds,
          .races = kind == FaultKind::race,
          .uninitialized = kind == FaultKind::uninitialized,
          .undefined = is_value && kind != FaultKind::uninitialized};
}

bool share_a_line(const Fault& first, const Fault& second) {
  const auto line_of = [](const Incident& each) { return std::tie(each.place.line, each.place.file); };
  return first.kind == second.kind &&
         std::ranges::find_first_of(first.incidents, second.incidents, {}, line_of, line_of) != first.incidents.end();
}

/// The sites on the lines of the races and the overruns.
std::vector<uint32_t> focus_for(const CheckedKernel& kernel, const std::vector<Fault>& faults) {
  std::set<uint32_t> sites{clr_no_site};
  for (const Fault& fault : faults) {
    if (fault.kind != FaultKind::race && fault.kind != FaultKind::out_of_bounds) continue;
    for (const uint32_t site : {fault.site, fault.other_site.value_or(fault.site)})
      std::ranges::copy(kernel.sites_beside(site), std::inserter(sites, sites.end()));
  }
  return {sites.begin(), sites.end()};
}

/// The groups of the fault's work-items. The whole launch if it is small, or cannot be cut.
Subject slice_for(Subject subject, const Fault& fault) {
  const Launch& grid = subject.grid();
  if (work_items_of(grid) <= most_items_whole || !fault.incidents[0].item) return subject;
  Size3 local = subject.local;
  for (uint32_t axis = 0; axis < grid.dimensions; ++axis) {
    local[axis] = std::max<uint64_t>(local[axis], 1);
    if (grid.global[axis] % local[axis] != 0 || grid.offset[axis] > UINT32_MAX) return subject;
  }
  std::set<Size3> groups;
  for (const Incident& incident : fault.incidents) {
    Size3 group{};
    for (uint32_t axis = 0; axis < grid.dimensions; ++axis)
      group[axis] = (incident.item->global[axis] - grid.offset[axis]) / local[axis];
    groups.insert(group);
  }
  subject.local = local;
  subject.slice = {groups.begin(), groups.end()};
  return subject;
}

}  // namespace

DeviceChecker::DeviceChecker(const BenchContext& benches, Configuration device, std::vector<Configuration> witnesses,
                             ProbeOptions options)
    : benches_(benches),
      device_(std::move(device)),
      witnesses_(std::move(witnesses)),
      options_(std::move(options)),
      examiner_(benches, device_, options_) {
  std::erase_if(witnesses_, [&](const Configuration& each) {
    return same_driver_and_device(each.target.device, device_.target.device);
  });
  witnesses_.push_back(unoptimised(device_.target));
}

DeviceChecker::KernelEntry& DeviceChecker::entry_of(const KernelRef& kernel) {
  const auto [found, is_new] = kernels_.try_emplace(key_of(kernel));
  KernelEntry& entry = found->second;
  if (!is_new) return entry;
  if (source_units(kernel->program).empty()) {
    entry.obstacle = {no_source};
    return entry;
  }
  ProgramEntry& program = programs_[kernel->program];
  try {
    if (!program.preprocessed && program.problem.empty())
      program.preprocessed = std::make_shared<const PreprocessedProgram>(kernel->program, benches_, device_);
    if (program.preprocessed) entry.checked.emplace(program.preprocessed, kernel);
  } catch (const Unsupported& unsupported) {
    entry.obstacle = {not_rewritable, unsupported.what()};
    if (const std::optional<Spot>& spot = unsupported.spot) {
      const size_t offset = program.preprocessed->units()[spot->unit].syntax.tokens[spot->token].offset;
      entry.obstacle->line = program.preprocessed->place_of(spot->unit, offset).line;
    }
  } catch (const Error& error) {
    program.problem = error.what();
  }
  if (!program.problem.empty()) entry.obstacle = {not_parsed, program.problem};
  return entry;
}

DeviceChecker::Testimony DeviceChecker::ask(size_t witness, const Subject& subject, const State& before,
                                            const Fault& fault) {
  Examiner& examiner =
      witness_examiners_.try_emplace(witness, benches_, witnesses_[witness], ProbeOptions{.compare = options_.compare})
          .first->second;
  const bool is_whole_on_own_device = witness + 1 == witnesses_.size() && subject.slice.empty();
  const double seconds = witnesses_[witness].target.is_simulator() ? simulated_witness_seconds : witness_seconds;
  examiner.rig().bench().with_timeout(is_whole_on_own_device ? benches_.timeout : std::min(benches_.timeout, seconds));
  examiner.start_with_details(checks_for(fault.kind));
  const Examination seen = examiner.examine(subject, before, Baseline::none);
  if (std::ranges::any_of(seen.faults, [&](const Fault& each) { return share_a_line(each, fault); }))
    return Testimony::confirms;
  return seen.coverage.omits(probes_failed) ? Testimony::cannot_run : Testimony::denies;
}

// Another implementation may rightly differ where floats, atomics or sub-groups steer the kernel, and so may a slice
// where groups work together. Otherwise its word stands against that of the device.
std::string DeviceChecker::confirm(const Subject& subject, const State& before, const Fault& fault) {
  const Subject slice = slice_for(subject, fault);
  const size_t own = witnesses_.size() - 1;
  for (size_t witness = 0; witness < own; ++witness) {
    const Testimony testimony = ask(witness, slice, before, fault);
    if (testimony == Testimony::confirms) return witnesses_[witness].label();
    if (testimony == Testimony::cannot_run) continue;
    const KernelFeatures features = features_of(*subject.launch.effects.kernel, benches_.pool);
    if (!features.floats && !features.atomics && !features.sub_groups) return "";
    break;
  }
  const bool is_confirmed = ask(own, slice, before, fault) == Testimony::confirms ||
                            (!slice.slice.empty() && ask(own, subject, before, fault) == Testimony::confirms);
  return is_confirmed ? witnesses_[own].label() : "";
}

bool DeviceChecker::keep_confirmed(Subject subject, const State* before, Examination& examination) {
  KernelEntry& entry = entry_of(subject.launch.effects.kernel);
  subject.local = examination.groups;
  if (before != nullptr) subject.focus = focus_for(*subject.kernel, examination.faults);
  for (Fault& fault : examination.faults) {
    const SourcePlace& place = fault.incidents[0].place;
    const std::tuple key(fault.kind, place.file, place.line);
    if (!entry.confirmations.contains(key) && before == nullptr) return false;
    if (!entry.confirmations.contains(key)) entry.confirmations[key] = confirm(subject, *before, fault);
    fault.seen_on = device_.label();
    fault.confirmed_on = entry.confirmations.at(key);
    if (fault.confirmed_on.empty()) examination.coverage.omissions.push_back({unconfirmed, fault.seen_on, place.line});
  }
  // A witness holds a copy of the launch's memory, which matters more than its start only if that is large.
  for (const auto& [id, use] : roots_of({&subject.launch, 1}))
    witness_bytes_ += examination.faults.empty() || before == nullptr ? 0 : use.root->size;
  if (witness_bytes_ > most_witness_bytes) {
    witness_examiners_.clear();
    witness_bytes_ = 0;
  }
  std::erase_if(examination.faults, [](const Fault& fault) { return fault.confirmed_on.empty(); });
  return true;
}

Examination DeviceChecker::examine(const Work& launch, const State& before, Baseline baseline) {
  KernelEntry& entry = entry_of(launch.effects.kernel);
  if (entry.obstacle) return {{}, {{*entry.obstacle}}};
  const Subject subject(*entry.checked, launch);
  Examination examination = examiner_.examine(subject, before, baseline);
  if (examination.coverage.omits(probes_failed) && examination.faults.empty())
    entry.obstacle = examination.coverage.omissions.back();
  keep_confirmed(subject, &before, examination);
  return examination;
}

std::optional<Examiner::Routine> DeviceChecker::add_routine(const Work& launch) {
  KernelEntry& entry = entry_of(launch.effects.kernel);
  return entry.obstacle ? std::nullopt : examiner_.add_routine({*entry.checked, launch});
}

std::optional<Examination> DeviceChecker::settle(const Examiner::Routine& routine,
                                                 const std::vector<Sighting>& sightings) {
  std::optional<Examination> examination = examiner_.settle(routine, sightings);
  if (!examination || examination->faults.empty()) return examination;
  return keep_confirmed(routine.subject, nullptr, *examination) ? examination : std::nullopt;
}

void DeviceChecker::add_for_effect(const Work& work) {
  const auto entry = work.is_launch() ? kernels_.find(key_of(work.effects.kernel)) : kernels_.end();
  if (entry == kernels_.end() || entry->second.obstacle) return rig().add(work);
  examiner_.add_for_effect({*entry->second.checked, work});
}

std::optional<Fault> DeviceChecker::find_fresh_load(const Work& launch, const State& before,
                                                    const std::set<uint32_t>& arguments, uint8_t fill) {
  KernelEntry& entry = entry_of(launch.effects.kernel);
  if (entry.obstacle) return std::nullopt;
  std::optional<Fault> fault = examiner_.find_fresh_load({*entry.checked, launch}, before, arguments, fill);
  if (fault) fault->seen_on = device_.label();
  return fault;
}

void DeviceChecker::release(std::span<const Work> works) { rig().bench().release(works); }

}  // namespace clr
