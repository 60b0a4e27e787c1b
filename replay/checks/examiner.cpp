#include "replay/checks/examiner.hpp"

#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Omission::Kind;

/// A shadow word has room for this many work-items.
constexpr uint64_t most_work_items = (uint64_t{1} << 28) - 1;
/// The bytes of shadow for each byte that a launch can write.
constexpr uint64_t shadow_ratio = 4;
/// For the ballots, and for what a compiler adds to align local variables.
constexpr uint64_t local_reserve = 512;
constexpr int most_rounds = 12;
constexpr int plain_repeats = 3;

uint32_t flags_of(std::span<const Sighting> passes) {
  uint32_t flags = 0;
  for (const Sighting& pass : passes) flags |= pass.flags;
  return flags;
}

bool is_bad_write(const Fault& fault) {
  return fault.kind == FaultKind::race || fault.incidents[0].access != AccessKind::read;
}

/// The first line of a build's log that gives an error says more than that the build has failed.
std::string reason_of(const Stop& stop) {
  const std::vector<std::string> lines = split(stop.log, '\n');
  const auto error = std::ranges::find_if(lines, [](const std::string& line) { return contains(line, "error"); });
  return error != lines.end() ? formatted("{} ({})", stop.reason, trimmed(*error)) : stop.reason;
}

}  // namespace

Examiner::History& Examiner::history_of(Subject& subject) {
  const auto [entry, is_new] = histories_.try_emplace(subject.kernel);
  History& history = entry->second;
  if (is_new) history.needs_details = starts_with_details_;
  subject.marks = history.marks;
  if (!history.unrestricted.empty()) subject.layout = Layout(subject.code(), subject.launch, history.unrestricted);
  return history;
}

// Probes need registers, so a driver might choose other groups for the checked kernel than for the plain one.
bool Examiner::fix_groups(Subject& subject, const History& history) const {
  const Traits& traits = subject.code().traits;
  if (subject.local != Size3{} || !(traits.observes_groups || traits.global_barriers)) return true;
  const auto chosen = history.chosen_groups.find(subject.grid().global);
  if (chosen != history.chosen_groups.end()) subject.local = chosen->second;
  return chosen != history.chosen_groups.end();
}

void Examiner::measure_groups(Inquiry& inquiry) {
  Subject& subject = inquiry.subject;
  if (fix_groups(subject, inquiry.history)) return;
  Size3 local = run(inquiry, {subject.variant({.measures_groups = true})}).local;
  std::fill(local.begin() + subject.grid().dimensions, local.end(), 0);
  subject.local = inquiry.history.chosen_groups[subject.grid().global] = local;
}

Variant Examiner::variant_for(const Subject& subject, const History& history, Details details) const {
  const CheckSet& checks = options_.checks;
  const Layout& layout = subject.layout;
  Variant variant{.races = checks.races && subject.cells() > 0,
                  .votes = checks.barriers && subject.code().traits.votes,
                  .fills = checks.uninitialized,
                  .arithmetic = checks.undefined,
                  .detailed = history.needs_details || details == Details::wanted};
  const uint64_t needed = layout.local_bytes + layout.group_cells * sizeof(uint32_t) +
                          spare_size(subject.code(), AddressSpace::local) + local_reserve;
  variant.shadow_is_local = variant.races && !variant.detailed && layout.group_cells > 0 &&
                            history.thrift != Thrift::global_shadow &&
                            needed <= limit_of(rig_.device(), CL_DEVICE_LOCAL_MEM_SIZE);
  if (history.thrift != Thrift::none && subject.local != Size3{})
    std::ranges::transform(subject.local, variant.required_group.begin(),
                           [](uint64_t size) { return std::max<uint64_t>(size, 1); });
  return subject.variant(variant);
}

Trial Examiner::trial_for(const Inquiry& inquiry, Details details) const {
  Trial trial{variant_for(inquiry.subject, inquiry.history, details)};
  trial.variant.votes &= inquiry.votes;
  return trial;
}

// One pass for each level that the kernel's barriers call for, and for each part of the cells that fits at once.
std::vector<Trial> Examiner::passes_for(const Subject& subject, const Trial& first) const {
  if (!first.variant.races) return {first};
  const Layout& layout = subject.layout;
  const uint64_t writable =
      layout.writable_bytes + (first.variant.shadow_is_local ? 0 : subject.groups() * layout.local_bytes);
  const uint64_t room = std::min({shadow_ratio * writable, limit_of(rig_.device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                  limit_of(rig_.device(), CL_DEVICE_GLOBAL_MEM_SIZE) / 4});
  const uint64_t at_once = std::max<uint64_t>(room / sizeof(uint32_t) / (first.variant.detailed ? 2 : 1), 1);
  const uint64_t all = first.variant.shadow_is_local ? layout.global_cells : subject.cells();
  std::vector<Trial> passes;
  const auto add_level = [&](uint32_t level, uint64_t cells) {
    for (uint64_t start = 0; start == 0 || start < cells; start += at_once) {
      Trial& pass = passes.emplace_back(first);
      pass.level = level;
      pass.cells = {start, std::min(start + at_once, cells)};
    }
  };
  const Traits& traits = subject.code().traits;
  add_level(clr_between_groups, all);
  if (traits.global_barriers && layout.global_cells > 0) add_level(clr_within_groups, layout.global_cells);
  if (traits.sub_group_barriers) add_level(clr_within_sub_groups, all);
  return passes;
}

Rig::Outcome Examiner::run(const Inquiry& inquiry, std::span<const Trial> trials, Rig::Effect effect) {
  rig_.save(inquiry.subject);
  for (const Trial& trial : trials) rig_.add(inquiry.subject, trial, effect);
  Rig::Outcome outcome = rig_.run(inquiry.before);
  if (outcome.results.stop) throw Stopped{*outcome.results.stop};
  return outcome;
}

Rig::Outcome Examiner::run_plain(const Inquiry& inquiry, Rig::Effect effect) {
  rig_.save(inquiry.subject);
  rig_.add_plain(inquiry.subject, effect);
  return rig_.run(inquiry.before);
}

// A compiler may contract or reorder floating-point operations otherwise with probes between them.
void Examiner::compare_with_plain(Inquiry& inquiry, const Sighting& checked) {
  const Rig::Outcome plain = run_plain(inquiry, Rig::Effect::undone);
  if (plain.results.stop) return inquiry.omit(plain_launch_stops, plain.results.stop->reason);
  if (look_alike(inquiry.subject, checked, plain.sightings[0])) return;
  const Trial trial = trial_for(inquiry);
  const auto agree = [&](const Results& first, const Results& second) {
    return !first.stop && !second.stop && comparer_.compare(inquiry.subject.launch, first, second).agree();
  };
  const Results expected = run_plain(inquiry, Rig::Effect::kept).results;
  const auto varies_anyway = [&] {
    for (int run = 0; run < plain_repeats; ++run) {
      if (!agree(expected, run_plain(inquiry, Rig::Effect::kept).results)) return true;
    }
    return false;
  };
  if (agree(expected, run(inquiry, std::span(&trial, 1), Rig::Effect::kept).results) ||
      (inquiry.subject.code().traits.atomics && varies_anyway())) {
    ++inquiry.history.excused_differences;
  } else {
    inquiry.omit(probes_change_results);
  }
}

void Examiner::inquire(Inquiry& inquiry, Baseline baseline) {
  measure_groups(inquiry);
  Examination& found = inquiry.found;
  std::vector<Sighting> passes;
  Examination before_round;
  for (int round = 0; round < most_rounds; ++round) {
    before_round.suppressed = std::move(found.suppressed);
    found = before_round;
    const Trial first = trial_for(inquiry);
    passes = run(inquiry, passes_for(inquiry.subject, first)).sightings;
    const uint32_t flags = flags_of(passes);
    if ((flags & clr_saw_disagreement) != 0) {
      if (find_divergence(inquiry)) return;
      before_round.coverage = found.coverage;
      inquiry.votes = false;
    } else if ((flags & (clr_saw_overrun | clr_saw_race)) != 0 && !first.variant.detailed) {
      inquiry.history.needs_details = true;
    } else {
      bool mutes_more = false;
      for (const ClrRecord& overrun : add_overruns(inquiry.subject, passes[0], found))
        mutes_more |= waive(inquiry, overrun);
      if (!mutes_more && !name_races(inquiry, passes)) break;
      if (round + 1 == most_rounds) inquiry.omit(cut_short_by_suppressions);
    }
  }
  inquiry.history.is_harmful |= found.overruns;
  // A race, or a store that was not made, leaves memory looking uninitialised.
  if (std::ranges::any_of(found.faults, is_bad_write)) return;
  const bool was_clean = (flags_of(passes) & clr_saw_overrun) == 0 && inquiry.subject.marks.empty();
  if (std::ranges::count(found.faults, FaultKind::out_of_bounds, &Fault::kind) == 0)
    find_unspecified(inquiry, passes[0]);
  const CheckSet& checks = options_.checks;
  const bool would_be_seen = checks.races && checks.barriers && checks.uninitialized && checks.undefined;
  if (baseline == Baseline::plain && was_clean && would_be_seen && found.faults.empty() && found.suppressed.empty() &&
      found.coverage.is_full())
    compare_with_plain(inquiry, passes[0]);
}

Examination Examiner::examine(Subject subject, const State& before, Baseline baseline) {
  if (work_items_of(subject.grid()) > most_work_items) return {{}, {{{too_many_items}}}};
  History& history = history_of(subject);
  for (;;) {
    Inquiry inquiry{subject, before, history};
    try {
      inquire(inquiry, baseline);
      history.is_examined = true;
    } catch (const Stopped& stopped) {
      // A launch that is refused, after a build that was not, needs more registers or local memory than there is.
      if (stopped.stop.kind == StopKind::failed && history.thrift != Thrift::global_shadow && !starts_with_details_) {
        history.thrift = history.thrift == Thrift::none ? Thrift::fixed_group : Thrift::global_shadow;
        continue;
      }
      inquiry.omit(probes_failed, reason_of(stopped.stop));
    }
    inquiry.found.groups = inquiry.subject.local;
    return std::move(inquiry.found);
  }
}

std::optional<Examiner::Routine> Examiner::add_routine(Subject subject) {
  const History& history = history_of(subject);
  if (!history.is_examined || work_items_of(subject.grid()) > most_work_items || !fix_groups(subject, history))
    return std::nullopt;
  Routine routine{std::move(subject)};
  Trial trial{variant_for(routine.subject, history, Details::as_needed)};
  rig_.save(routine.subject);
  for (const Trial& pass : passes_for(routine.subject, trial))
    routine.passes.push_back(rig_.add(routine.subject, pass));
  if (!unspecified_sites(routine.subject).empty()) {
    Trial varied = trial;
    varied.varied = {0, routine.subject.code().sites.size()};
    for (const uint8_t fill : fills) {
      varied.fill = fill;
      routine.varied.push_back(rig_.add(routine.subject, varied));
    }
  }
  routine.plain = history.is_harmful ? rig_.add(routine.subject, trial, Rig::Effect::kept)
                                     : rig_.add_plain(routine.subject, Rig::Effect::kept);
  return routine;
}

std::optional<Examination> Examiner::settle(const Routine& routine, const std::vector<Sighting>& sightings) {
  const Subject& subject = routine.subject;
  const History& history = histories_.at(subject.kernel);
  const auto passes = std::span(sightings).subspan(routine.passes[0], routine.passes.size());
  const uint32_t flags = flags_of(passes);
  const bool has_details = std::ranges::any_of(passes, [](const Sighting& pass) { return !pass.tallies.empty(); });
  if ((flags & clr_saw_disagreement) != 0 || ((flags & (clr_saw_overrun | clr_saw_race)) != 0 && !has_details))
    return std::nullopt;
  Examination found{.groups = subject.local};
  const auto is_new = [&](const ClrRecord& overrun) {
    return !subject.marks.contains(overrun.site) || (subject.marks.at(overrun.site) & clr_mutes_overruns) == 0;
  };
  if (std::ranges::any_of(add_overruns(subject, passes[0], found), is_new) || (found.overruns && !history.is_harmful) ||
      !add_known_races(subject, history, passes, found).empty())
    return std::nullopt;
  if (!found.faults.empty()) return found;
  const auto is_unchanged = [&](size_t index) { return look_alike(subject, passes[0], sightings[index]); };
  if (!std::ranges::all_of(routine.varied, is_unchanged)) return std::nullopt;
  const CheckSet& checks = options_.checks;
  const bool must_agree = (flags & clr_saw_overrun) == 0 && subject.marks.empty() &&
                          history.excused_differences < most_excuses && checks.races && checks.barriers &&
                          checks.uninitialized && checks.undefined;
  return must_agree && !is_unchanged(routine.plain) ? std::nullopt : std::optional(found);
}

void Examiner::add_for_effect(Subject subject) {
  const History& history = history_of(subject);
  if (!history.is_harmful) return rig_.add(subject.launch);
  fix_groups(subject, history);
  rig_.save(subject);
  rig_.add(subject, {variant_for(subject, history, Details::as_needed)}, Rig::Effect::kept);
}

}  // namespace clr
