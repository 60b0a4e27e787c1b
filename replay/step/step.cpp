#include "replay/step/step.hpp"

#include "replay/diagnose/opponents.hpp"
#include "replay/diagnose/parting.hpp"
#include "replay/diagnose/watching.hpp"
#include "replay/run/default_device.hpp"
#include "replay/run/inputs.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Work launch_numbered(const OpenTrace& trace, uint64_t number) {
  if (!trace.survey.launches.holds(number))
    throw Error(formatted("--launch {}: {}", number, trace.survey.launches.what_there_is()));
  WorkReader reader(trace.file);
  for (Work work; reader.next(work);) {
    if (work.effects.launch == number) return work;
  }
  throw Error(formatted("launch {} cannot be replayed; \"clreplay info\" says what the trace lacks", number));
}

std::optional<Size3> checked_item(const std::vector<uint64_t>& given, const Work& launch) {
  if (given.empty()) return std::nullopt;
  const Launch& grid = *launch.step.as<Launch>();
  Size3 item = grid.offset;
  std::ranges::copy(given, item.begin());
  std::vector<std::string> ranges;
  bool exists = true;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const bool is_used = axis < grid.dimensions;
    exists &= is_used ? item[axis] - grid.offset[axis] < grid.global[axis] : item[axis] == 0;
    if (is_used) ranges.push_back(formatted("{} to {}", grid.offset[axis], grid.offset[axis] + grid.global[axis] - 1));
  }
  if (exists) return item;
  throw Error(formatted("--item: launch {} has no such work-item; its global ids go from {}", launch.effects.launch,
                        joined(ranges, ", and from ")));
}

/// The launch, the devices and the inputs of one job.
class Stepper {
 public:
  Stepper(const OpenTrace& trace, const StepOptions& options) : trace_(trace), options_(options) {}

  Stepping run() {
    if (source_units(launch_.effects.kernel->program).empty())
      throw Error(
          formatted("the trace holds kernel {} only in compiled form, and stepping needs its source; record it again "
                    "with --prefer-source",
                    launch_.effects.kernel->name));
    WorkReader reader(trace_.file);
    // This reading's kernel is the one that the bench has built.
    launch_ = run_up_to({options_.launch, options_.launch}, reader, testbed_.rig(suspect_).bench(), testbed_.pool,
                        before_, [&](CommandNumber at) { testbed_.doing("computing the inputs", at); })
                  .value();
    std::optional<Stepping> result = options_.reference.empty() ? std::nullopt : part();
    try {
      if (!result || result->steps.empty()) list(result ? *result : result.emplace(blank()));
    } catch (const Error& error) {
      // That the devices differ is still worth knowing.
      if (result->wrong_value.empty()) throw;
      warnings_.add(error.what());
    }
    result->warnings.add(warnings_.all());
    result->warnings.add(diagnosis_.warnings.all());
    result->warnings.add(trace_.survey.warnings);
    return std::move(*result);
  }

 private:
  Devices chosen_devices() {
    const Target target = chosen_or_recorded(options_.device, trace_.survey, catalog_, warnings_);
    if (!options_.reference.empty()) return devices_around(trace_, target, options_.reference, catalog_);
    require_device_suffices(trace_, target);
    return {target, target.device, {{target}}};
  }

  Stepping blank() const {
    Stepping result = scene_.blank_stepping(suspect_);
    result.reference = reference_ ? reference_->label() : "";
    result.item = item_.value_or(result.item);
    result.is_narrowed = !options_.filter.is_all();
    return result;
  }

  /// Memory that nothing has written holds zeros, which hide a dropped or stray store of a zero.
  Encounter meet_with_any_fill(const std::function<Encounter()>& meet) {
    constexpr uint8_t other_fill = 0x55;
    Encounter met = meet();
    if (met.divergence || met.actual->stop || met.reference == nullptr) return met;
    const State plain = before_;
    for (const auto& [id, use] : roots_of({&launch_, 1})) {
      if (use.may_write && !before_.contains(id)) before_[id] = testbed_.pool.store(Bytes(use.root->size, other_fill));
    }
    if (before_ == plain) return met;
    if (Encounter again = meet(); again.divergence) {
      warnings_.add(formatted("the devices differ only where unwritten memory is not zero, so it was filled with {:#x}",
                              other_fill));
      return again;
    }
    before_ = plain;
    return met;
  }

  /// Nothing if the devices agree.
  std::optional<Stepping> part() {
    testbed_.doing("comparing the launch", launch_.step.number);
    Opponents opponents(testbed_, checks_, diagnosis_);
    const std::optional<GroupBox> group = item_ ? scene_.group_of(*item_) : std::nullopt;
    const auto meet = [&] {
      return group ? opponents.meet_in(*scene_.slicer(), *group, launch_, before_) : opponents.meet(launch_, before_);
    };
    const Encounter met = meet_with_any_fill(meet);
    if (met.actual->stop) throw stopped(suspect_, *met.actual->stop);
    if (met.reference == nullptr) throw Error("no reference here gets through the launch");
    reference_ = *met.reference;
    if (!met.divergence && !met.expected && !group)
      warnings_.add("the launch is too large for the reference, which has run only some of its work-groups");
    if (!met.divergence) return std::nullopt;
    if (met.divergence->actual.stop) throw stopped(suspect_, *met.divergence->actual.stop);
    testbed_.doing("finding where the devices part", launch_.step.number);
    Stepping result =
        find_parting(testbed_, scene_.features, *met.divergence, suspect_, {.item = item_, .filter = options_.filter});
    if (result.wrong_value.empty())
      warnings_.add("other work-items do store wrong values; without --item, one of those is followed");
    return result;
  }

  Error stopped(const Configuration& device, const Stop& stop) const {
    return Error(formatted("launch {} cannot be stepped through on {}, since {}; \"clreplay diagnose\" looks into that",
                           launch_.effects.launch, device.label(), stop.reason));
  }

  /// Watches only the statements that hold a step which is asked for.
  WatchOptions watches_for(WatchedKernel& kernel) const {
    WatchOptions watches;
    if (options_.filter.is_all()) return watches;
    for (uint32_t statement = 0; statement < kernel.code().statements.size(); ++statement)
      watches.unwatched.insert(statement);
    const size_t all = watches.unwatched.size();
    for (const WatchSite& site : kernel.code().sites) {
      if (options_.filter.holds(kernel, site)) watches.unwatched.erase(site.statement);
    }
    if (watches.unwatched.size() < all) return watches;
    throw Error(formatted("no statement of kernel {}, or of a function that it calls, {}", launch_.effects.kernel->name,
                          options_.filter.name.empty()
                              ? "is on the lines of --line"
                              : "assigns to " + options_.filter.name +
                                    (options_.filter.lines.last != UINT64_MAX ? " on the lines of --line" : "")));
  }

  WatchLog log_on(Watching& side, const WatchOptions& watches, const Size3& item) {
    // A slice stands in for a large launch only if the device gives the same results either way.
    const Results whole = side.device().label() == suspect_.label() ? side.run_plain() : Results();
    if (whole.stop) throw stopped(side.device(), *whole.stop);
    Results plain = whole;
    if (const std::optional<GroupBox> group = scene_.group_of(item); group && scene_.slicer()->stands_for_whole()) {
      side.confine_to(group);
      if (!whole.after.empty()) plain = side.run_plain();
      if (!whole.after.empty() &&
          (plain.stop || within_slice(testbed_, launch_, before_, plain, whole).after != plain.after)) {
        side.confine_to(std::nullopt);
        plain = whole;
      }
    }
    Watching::Outcome outcome = side.log_all(watches, {item});
    if (!outcome.watch_log)
      throw Error(formatted("with watches in kernel {}, on {} {}\n{}", launch_.effects.kernel->name,
                            side.device().label(), outcome.results.stop->reason, trimmed(outcome.results.stop->log)));
    if (!plain.after.empty() && !testbed_.comparer.compare(launch_, plain, outcome.results).agree())
      warnings_.add(formatted(
          "with the watches, the launch gives other results on {} than without, so these may not be the steps of its "
          "usual build{}",
          side.device().label(), reference_ ? "" : "; with --reference, only what keeps the results is watched"));
    return std::move(*outcome.watch_log);
  }

  void list(Stepping& result) {
    testbed_.doing("logging the steps", launch_.step.number);
    std::array<std::shared_ptr<WatchedKernel>, 2> kernels;
    try {
      kernels = watched_kernels(scene_, suspect_, reference_.value_or(suspect_));
    } catch (const Error& error) {
      throw Error(formatted("kernel {} cannot be stepped through: {}", launch_.effects.kernel->name, error.what()));
    }
    const WatchOptions watches = watches_for(*kernels[0]);
    std::vector<Watching> sides{{scene_, suspect_, kernels[0]}};
    if (reference_) sides.emplace_back(scene_, *reference_, kernels[1]);
    std::vector<WatchLog> logs;
    for (Watching& side : sides) logs.push_back(log_on(side, watches, result.item));
    const bool is_long = logs[0].overflows();
    const Watched& code = kernels[0]->code(watches);
    const WatchPlan ends{
        .items = {result.item},
        .window = code.sites.size() * (2 + uint64_t{code.words_of_end()} * (clr_first_turns + clr_last_turns)),
        .starts = {uint64_t{1} << 62},
        .keeps_ends = true};
    for (size_t side = 0; is_long && side < sides.size(); ++side) logs[side] = sides[side].survey(watches, ends);
    const StepSource source{*kernels[0], logs[0], reference_ ? &logs[1] : nullptr};
    result.is_excerpt = false;
    if (is_long) return list_ends(source, options_.filter, result);
    list_steps(source, options_.filter, nullptr, result);
  }

  const OpenTrace& trace_;
  const StepOptions& options_;
  Work launch_ = launch_numbered(trace_, options_.launch);
  const std::optional<Size3> item_ = checked_item(options_.item, launch_);
  const DiagnoseOptions as_diagnosis_{options_.device, options_.reference, options_.judge};
  const DiagnoseOptions without_deadline_{.judge = options_.judge, .budget = INFINITY};
  Remarks warnings_;
  Catalog catalog_;
  const Devices devices_ = chosen_devices();
  const Configuration suspect_{*devices_.suspect};
  std::optional<Configuration> reference_;
  Testbed testbed_{trace_, devices_, without_deadline_};
  Diagnosis diagnosis_{.options = as_diagnosis_, .suspect = suspect_.label()};
  KernelChecks checks_{testbed_, diagnosis_};
  State before_;
  const Scene scene_{testbed_, launch_, before_, checks_.features(launch_)};
};

}  // namespace

Stepping step_through(const OpenTrace& trace, const StepOptions& options) { return Stepper(trace, options).run(); }

}  // namespace clr
