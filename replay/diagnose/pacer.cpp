#include "replay/diagnose/pacer.hpp"

#include <utility>

#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

// Looking after every launch costs a copy of its output, so a long trace soon goes in windows.
constexpr uint64_t most_bytes_alone = uint64_t{1} << 30;
// Shares of the budget. With more than the first ahead of the reference, a wrong read-back is worth a replay to find.
// With more than the second, screening takes over.
constexpr double share_of_long_trace = 1.0 / 60;
constexpr double share_of_slow_trace = 1.0 / 20;
constexpr double share_for_lead = 1.0 / 4;
constexpr double share_alone = 1.0 / 400;
constexpr double share_alone_of_many = 1.0 / 4000;
constexpr double share_for_samples = 1.0 / 40;
constexpr double share_for_screening = 1.0 / 20;
/// A CPU takes longer over the same work, and has no faster reference to make up for what screening leaves out.
constexpr double share_for_screening_on_cpu = 1.0 / 4;
constexpr double share_beyond_any_reference = 1.0 / 2;
/// Unoptimised, a CPU's kernels take about this many times as long, so a faster reference is the better screen.
constexpr double slow_ratio = 8;
constexpr uint64_t samples_along_kernel = 32;
constexpr size_t most_values = 16;

/// What the suspect goes on to compute is then in doubt anyway, and the verdict should not wait for it.
bool has_shown_miscompile(const Diagnosis& diagnosis) {
  return diagnosis.has([](const Finding& each) { return each.cause == Cause::compiler && !each.blames_reference; });
}

bool is_cpu(const Target& target) { return (limit_of(target.device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

}  // namespace

Pacer::Pacer(Testbed& testbed, Diagnosis& diagnosis)
    : testbed_(testbed), diagnosis_(diagnosis), depths_(testbed.trace.survey.launches.count) {
  const Selection& selection = diagnosis.options.selection;
  uint64_t launches = 0;
  WorkReader reader(testbed.trace.file);
  for (Work work; reader.next(work);) {
    if (!selection.holds(work)) continue;
    KernelTally& kernel = kernels_[name_of(work.effects.kernel)];
    kernel.launches.push_back(work.effects.launch);
    ++launches;
    for (const auto& [index, argument] : work.kernel->arguments) {
      if (argument.kind == ArgKind::value && kernel.values[index].size() <= most_values)
        kernel.values[index].insert(argument.value);
    }
  }
  if (launches == 0 && !selection.is_all()) selection.refuse();
  if (!selection.is_all()) diagnosis.launches = launches;
  diagnosis.kernels = kernels_.size();
}

size_t Pacer::place_of(uint64_t launch) const { return launch - testbed_.trace.survey.launches.first; }

uint64_t Pacer::arguments_of(const Work& launch) const {
  const KernelTally& kernel = kernels_.at(name_of(launch.effects.kernel));
  const Launch& grid = *launch.step.as<Launch>();
  Bytes all;
  append_bytes(all, raw_bytes(kernel.launches[0]));
  for (const Size3* size : {&grid.global, &grid.local}) append_bytes(all, raw_bytes(*size));
  for (const auto& [index, argument] : launch.kernel->arguments) {
    if (argument.kind == ArgKind::value && kernel.values.at(index).size() <= most_values)
      append_bytes(all, argument.value);
  }
  for (const Access& access : launch.effects.accesses)
    append_bytes(all, raw_bytes(std::array{access.memory->size, access.memory->flags}));
  return hash_of(all).low;
}

bool Pacer::goes_alone_early(const Work& launch, const KernelTally& kernel) {
  for (const Access& access : launch.effects.accesses) bytes_alone_ += access.writes ? root_of(access.memory)->size : 0;
  // The first launch pays for the build, so it takes a second to tell the kernel's speed.
  const double allowed = share(diagnosis_.launches <= many_launches ? share_alone : share_alone_of_many);
  return kernel.seen <= 2 || (bytes_alone_ <= most_bytes_alone && seconds_alone_ <= allowed);
}

bool Pacer::is_sampled(const Work& launch, const KernelTally& kernel) const {
  if (kernel.seen == 1 || kernel.seen == kernel.launches.size()) return true;
  const bool is_due =
      kernel.seen % (kernel.launches.size() / samples_along_kernel + 1) == 0 && !has_shown_miscompile(diagnosis_);
  // What is left of the allowance is kept for the rest of the trace, but new arguments may borrow from it.
  const double allowed = share(share_for_samples) * (is_due ? progress() : 1);
  return (is_due || has_new_arguments(launch)) && sampling_seconds_ <= allowed;
}

Route Pacer::route(const Work& launch) {
  const KernelName name = name_of(launch.effects.kernel);
  ++seen_;
  if (is_second_pass_)
    return waiting_.contains(name) && depths_[place_of(launch.effects.launch)] == Depth::none ? bulk_route()
                                                                                              : Route::passed;
  KernelTally& kernel = kernels_.at(name);
  ++kernel.seen;
  argument_sets_.try_emplace(arguments_of(launch));
  diagnosis_.argument_sets = argument_sets_.size();
  if (!is_long_) return goes_alone_early(launch, kernel) ? Route::alone : Route::compared;
  if (lead_.holds(launch.effects.launch) && kernel.seen > 1) return Route::compared;
  if (is_sampled(launch, kernel)) return Route::alone;
  if (!lead_.kernels.contains(name)) return bulk_route();
  waiting_.insert(name);
  return Route::passed;
}

double Pacer::reference_seconds_for(const Work& launch) const {
  return kernels_.at(name_of(launch.effects.kernel)).reference_seconds;
}

bool Pacer::affords_screening() const {
  const double allowed = share(is_cpu(*testbed_.devices.suspect) ? share_for_screening_on_cpu : share_for_screening);
  return !has_shown_miscompile(diagnosis_) && screening_seconds_ <= allowed * progress() + share(share_of_long_trace);
}

void Pacer::look_for_lead() {
  const OpenTrace& trace = testbed_.trace;
  if (trace.survey.readbacks == 0 || !diagnosis_.options.selection.is_all()) return;
  testbed_.doing("looking for a read-back that is wrong");
  const Run* replay = testbed_.natural_replay.wait(share(share_for_lead));
  if (replay == nullptr) return;
  CompareOptions options = diagnosis_.options.judge.compare;
  options.excuses_gaps = true;
  const std::optional<Mismatch> mismatch =
      compare_traces({&trace.file, &trace.file}, {&replay->result(), &replay->chunks()}, {}, options).first;
  if (!mismatch) return;
  const Ancestors ancestors = ancestors_of(trace.file, mismatch->command);
  double seconds = 0;
  for (const auto& [name, kernel] : kernels_) {
    const auto count = std::ranges::count_if(kernel.launches, [&](uint64_t each) { return ancestors.holds(each); });
    seconds += static_cast<double>(count) * kernel.reference_seconds;
  }
  if (seconds <= share(share_of_slow_trace)) lead_ = ancestors;
}

void Pacer::reconsider(double reference_seconds, double suspect_seconds) {
  const std::optional<Target>& suspect = testbed_.devices.suspect;
  if (!suspect || diagnosis_.options.every_launch) return;
  double ahead = 0;
  for (const auto& [name, kernel] : kernels_)
    ahead += static_cast<double>(kernel.launches.size() - kernel.seen) * kernel.reference_seconds;
  is_slow_ |=
      ahead > share(share_of_slow_trace) && (!is_cpu(*suspect) || reference_seconds > slow_ratio * suspect_seconds ||
                                             ahead > share(share_beyond_any_reference));
  if (is_long_ || ahead <= share(share_of_long_trace)) return;
  is_long_ = true;
  look_for_lead();
}

void Pacer::note_alone(const Work& launch, double reference_seconds, double suspect_seconds) {
  KernelTally& kernel = kernels_.at(name_of(launch.effects.kernel));
  const bool is_sliced = depths_[place_of(launch.effects.launch)] == Depth::sliced;
  if (is_sliced) is_slow_ = is_long_ = true;
  if (++kernel.runs_alone == 1 && !is_sliced) return;
  (is_long_ ? sampling_seconds_ : seconds_alone_) += reference_seconds + suspect_seconds;
  // A short launch costs much more alone than in a window.
  const bool is_telling = reference_seconds > share(share_alone) / 3;
  if (kernel.runs_alone <= 2 || is_telling) kernel.reference_seconds = reference_seconds;
  if (is_telling) reconsider(reference_seconds, suspect_seconds);
}

void Pacer::note_window(std::span<const Work> works, double reference_seconds, double suspect_seconds) {
  double foreseen = 0;
  std::set<KernelTally*> kernels;
  for (const Work& work : works) {
    if (!work.is_launch()) continue;
    foreseen += reference_seconds_for(work);
    kernels.insert(&kernels_.at(name_of(work.effects.kernel)));
  }
  if (foreseen == 0) return;
  for (KernelTally* kernel : kernels) kernel->reference_seconds *= reference_seconds / foreseen;
  reconsider(reference_seconds, suspect_seconds);
}

void Pacer::note(const Work& launch, Depth depth) {
  if (!diagnosis_.options.selection.holds(launch)) return;
  const auto count = [&](Depth reached, uint64_t step) {
    if (reached == Depth::screened) diagnosis_.launches_screened += step;
    if (reached == Depth::sliced) diagnosis_.launches_sliced += step;
    if (reached >= Depth::sliced) diagnosis_.launches_compared += step;
  };
  Depth& known = depths_[place_of(launch.effects.launch)];
  if (depth <= known) return;
  count(known, UINT64_MAX);
  count(known = depth, 1);
  if (depth >= Depth::sliced && !std::exchange(argument_sets_[arguments_of(launch)], true))
    ++diagnosis_.argument_sets_compared;
}

std::optional<NumberRange> Pacer::run_up_to(const Work& launch, Depth depth) const {
  const std::vector<uint64_t>& launches = kernels_.at(name_of(launch.effects.kernel)).launches;
  const auto own = std::ranges::find(launches, launch.effects.launch);
  auto first = own;
  while (first != launches.begin() && depths_[place_of(first[-1])] < depth) --first;
  return first != own ? std::optional(NumberRange{*first, own[-1]}) : std::nullopt;
}

bool Pacer::start_second_pass(const std::function<bool(const KernelName&)>& is_settled) {
  std::erase_if(waiting_, is_settled);
  seen_ = 0;
  return !std::exchange(is_second_pass_, true) && !waiting_.empty();
}

bool Pacer::has_only(const std::function<bool(const KernelName&)>& test) const {
  return std::ranges::all_of(kernels_, [&](const auto& each) {
    return test(each.first) || (!is_second_pass_ && each.second.seen == each.second.launches.size());
  });
}

}  // namespace clr
