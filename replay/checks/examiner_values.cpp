// Values that OpenCL leaves unspecified are a fault only where they change a result. So each is given other values, and
// if the output follows them, a bisection finds the site.

#include "replay/checks/examiner.hpp"
#include "replay/text/look_up.hpp"

namespace clr {
namespace {

constexpr size_t most_faults = 4;
constexpr size_t most_loads_tried = 8;
/// How often a run must give the same answer before a difference is put down to what was varied.
constexpr int repeats = 3;

bool holds_each_time(const std::function<bool()>& test) {
  for (int run = 0; run < repeats; ++run) {
    if (!test()) return false;
  }
  return true;
}

}  // namespace

std::vector<uint32_t> Examiner::unspecified_sites(const Subject& subject) const {
  std::vector<uint32_t> found;
  for (uint32_t index = 0; index < subject.code().sites.size(); ++index) {
    const Site& site = subject.code().sites[index];
    const bool is_checked = site.kind == SiteKind::variable ? options_.checks.uninitialized : options_.checks.undefined;
    const bool is_settled = subject.marks.contains(index) && (subject.marks.at(index) & clr_is_settled) != 0;
    if (site.is_unspecified() && is_checked && !is_settled) found.push_back(index);
  }
  return found;
}

// Atomics may hand out places in any order.
bool Examiner::look_alike(const Subject& subject, const Sighting& first, const Sighting& second) {
  if (((first.flags ^ second.flags) & (clr_saw_overrun | clr_saw_disagreement)) != 0) return false;
  return subject.code().traits.atomics ? first.digest[2] == second.digest[2] : first.digest == second.digest;
}

// They may also add floats in any order, which takes the values themselves to judge.
bool Examiner::differs(const Inquiry& inquiry, const Trial& baseline, const Sighting& expected, const Trial& trial) {
  const Sighting seen = run(inquiry, trial);
  if (look_alike(inquiry.subject, expected, seen)) return false;
  if (!inquiry.subject.code().traits.atomics || seen.digest == expected.digest) return true;
  const Results first = run(inquiry, std::span(&baseline, 1), Rig::Effect::kept).results;
  return !comparer_
              .compare(inquiry.subject.launch, first, run(inquiry, std::span(&trial, 1), Rig::Effect::kept).results)
              .agree();
}

void Examiner::find_unspecified(Inquiry& inquiry, Sighting expected) {
  for (size_t count = 0; count < most_faults; ++count) {
    const std::vector<uint32_t> sites = unspecified_sites(inquiry.subject);
    if (sites.empty()) return;
    const Trial baseline = trial_for(inquiry);
    if (count > 0) expected = run(inquiry, baseline);
    const auto matters = [&](uint8_t fill, uint64_t before_site) {
      Trial trial = baseline;
      trial.fill = fill;
      trial.varied = {0, before_site};
      return differs(inquiry, baseline, expected, trial);
    };
    const auto* fill = std::ranges::find_if(fills, [&](uint8_t each) { return matters(each, sites.back() + 1); });
    if (fill == fills.end()) return;
    const auto is_steady = [&](uint64_t before_site) {
      return holds_each_time([&] { return !matters(*fill, before_site); });
    };
    if (!is_steady(0)) return inquiry.omit(Omission::Kind::results_vary);
    const uint32_t site =
        *std::partition_point(sites.begin(), sites.end() - 1, [&](uint32_t each) { return !matters(*fill, each + 1); });
    if (!holds_each_time([&] { return matters(*fill, site + 1); }) || !is_steady(site))
      return inquiry.omit(Omission::Kind::results_vary);
    file(inquiry.subject, describe_unspecified(inquiry, site, *fill), inquiry.found);
    inquiry.history.needs_details = true;
    inquiry.subject.marks[site] = inquiry.history.marks[site] |= clr_is_settled;
  }
}

// Of the loads that find the fill, the one is preferred that changes the output when all others find zeros.
std::optional<Fault> Examiner::find_load(const Inquiry& inquiry, Trial trial) {
  trial.variant.finds_fill = true;
  const Sighting seen = run(inquiry, trial);
  std::vector<Tally> loads = clashes_in({&seen, 1}, clr_slot_fill);
  if (loads.empty()) return std::nullopt;
  // An update cannot be given zeros, so it has to do if no load matters.
  std::stable_partition(loads.begin(), loads.end(),
                        [](const Tally& each) { return (each.record.value & clr_kinds) != clr_read; });
  const Tally* culprit = &loads.front();
  if (loads.size() > 1) {
    Trial cured = trial;
    cured.kept_site = clr_no_site;
    const Sighting expected = run(inquiry, cured);
    for (const Tally& load : std::span(loads).first(std::min(loads.size(), most_loads_tried))) {
      trial.kept_site = load.record.site;
      if (!differs(inquiry, cured, expected, trial)) continue;
      culprit = &load;
      break;
    }
  }
  return fault_at(inquiry.subject, FaultKind::uninitialized, *culprit, seen.local);
}

Fault Examiner::describe_unspecified(Inquiry& inquiry, uint32_t index, uint8_t fill) {
  const Subject& subject = inquiry.subject;
  const Site& site = subject.code().sites[index];
  const FaultKind kind = look_up<FaultKind>(site.kind, {{SiteKind::variable, FaultKind::uninitialized},
                                                        {SiteKind::division, FaultKind::division_by_zero},
                                                        {SiteKind::conversion, FaultKind::conversion_out_of_range},
                                                        {SiteKind::bounded_function, FaultKind::operand_out_of_range}});
  if (site.kind == SiteKind::variable) {
    const bool is_private = subject.code().objects[site.object].space == AddressSpace::private_memory;
    Inquiry following{subject, inquiry.before, inquiry.history, inquiry.votes};
    if (is_private) {
      following.subject.kernel = &subject.kernel->following(site.object);
      following.subject.marks.clear();
    }
    const std::vector<Site>& sites = following.subject.code().sites;
    const uint64_t same =
        std::ranges::find_if(
            sites, [&](const Site& each) { return each.kind == SiteKind::variable && each.object == site.object; }) -
        sites.begin();
    Trial trial = trial_for(following, Details::wanted);
    trial.varied = {same, same + 1};
    trial.followed_objects = {site.object};
    // All ones are too common a value to tell the fill by.
    trial.fill = fill == fills[0] ? fills[1] : fill;
    if (std::optional<Fault> fault = find_load(following, trial)) return *fault;
  } else {
    const Sighting seen = run(inquiry, trial_for(inquiry, Details::wanted));
    for (const Tally& tally : seen.tallies) {
      if (tally.record.site == index) return fault_at(subject, kind, tally, seen.local);
    }
  }
  const uint32_t object = site.kind == SiteKind::variable ? site.object : uint32_t{clr_no_object};
  Fault fault = fault_at(subject, kind, {clr_slot_fault, 1, {.site = index, .object = object}}, subject.local);
  fault.incidents[0].item.reset();
  return fault;
}

std::optional<Fault> Examiner::find_fresh_load(Subject subject, const State& before,
                                               const std::set<uint32_t>& arguments, uint8_t fill) try {
  History& history = history_of(subject);
  Inquiry inquiry{std::move(subject), before, history};
  measure_groups(inquiry);
  Trial trial = trial_for(inquiry, Details::wanted);
  trial.fill = fill;
  const std::vector<Object>& objects = inquiry.subject.code().objects;
  for (uint32_t index = 0; index < objects.size(); ++index) {
    const std::optional<uint32_t>& argument = objects[index].argument;
    if (argument ? arguments.contains(*argument) : index + 1 == objects.size()) trial.followed_objects.insert(index);
  }
  return find_load(inquiry, trial);
} catch (const Stopped&) {
  return std::nullopt;
}

}  // namespace clr
