// From the records of probes to faults, and the two kinds that need no more than that: overruns and divergent barriers.

#include "replay/checks/examiner.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string variable_of(const Subject& subject, uint32_t index) {
  if (index >= subject.layout.entries.size()) return "";
  const MemoryRef& memory = subject.layout.entries[index].memory;
  if (index + 1 >= subject.code().objects.size()) return memory->label();
  const Object& object = subject.code().objects[index];
  if (!object.argument) return object.name.empty() ? "a literal" : "variable " + object.name;
  return formatted("argument {} ({}){}", *object.argument, object.name, memory ? ", " + memory->label() : "");
}

Overrun overrun_of(const Site& site, const ClrRecord& record) {
  using enum Overrun::Kind;
  Overrun overrun{beyond_object, static_cast<int64_t>(number_in(record.place)), number_in(record.extent), site.size};
  if (record.value == clr_beyond_array) {
    overrun.kind = beyond_array;
  } else if (record.value >= clr_beyond_image) {
    overrun.kind = beyond_image;
    overrun.axis = std::min(record.value - clr_beyond_image, 2U);
  } else if (record.value == clr_misaligned) {
    overrun.kind = misaligned;
    overrun.extent = site.alignment;
  } else if (record.value == clr_forbidden) {
    overrun.kind = forbidden;
  } else if (overrun.extent == 0) {
    overrun.kind = nowhere;
  }
  return overrun;
}

}  // namespace

Incident Examiner::incident_of(const Subject& subject, const ClrRecord& record, const Size3& local) const {
  Incident incident = subject.kernel->incident_at(record.site, record.chain);
  incident.item = item_of(record, subject.grid(), local);
  if ((record.how & clr_kinds) != 0) incident.access = AccessKind::read;
  if ((record.how & clr_atomic_write) != 0) incident.access = AccessKind::atomic;
  if ((record.how & clr_write) != 0) incident.access = AccessKind::write;
  incident.is_copy = (record.how & clr_by_copy) != 0;
  return incident;
}

Fault Examiner::fault_at(const Subject& subject, FaultKind kind, const Tally& tally, const Size3& local) const {
  const ClrRecord& record = tally.record;
  const std::vector<Object>& objects = subject.code().objects;
  const Site& site = subject.code().sites[record.site];
  const bool has_object = record.object < subject.layout.entries.size();
  return {.kind = kind,
          .detail = site.name,
          .space = has_object ? objects[std::min<size_t>(record.object, objects.size() - 1)].space : site.space,
          .incidents = {incident_of(subject, record, local)},
          .site = record.site,
          .variable = variable_of(subject, record.object),
          .count = tally.count};
}

bool Examiner::file(const Subject& subject, Fault fault, Examination& found) const {
  const bool is_suppressed = options_.suppresses && std::ranges::any_of(fault.incidents, [&](const Incident& each) {
                               return options_.suppresses(*subject.launch.effects.kernel, fault.kind, each.place);
                             });
  std::vector<Fault>& list = is_suppressed ? found.suppressed : found.faults;
  const auto is_it = [&](const Fault& known) {
    const SourcePlace& place = known.incidents[0].place;
    return known.kind == fault.kind && place.line == fault.incidents[0].place.line &&
           place.file == fault.incidents[0].place.file;
  };
  const auto known = std::ranges::find_if(list, is_it);
  if (known == list.end()) {
    list.push_back(std::move(fault));
  } else {
    known->count += fault.count;
  }
  return is_suppressed;
}

bool Examiner::mark_line(Subject& subject, History& history, uint32_t site, uint32_t mark) {
  bool is_new = false;
  for (const uint32_t other : subject.kernel->sites_beside(site)) {
    is_new |= (history.marks[other] & mark) == 0;
    history.marks[other] |= mark;
  }
  subject.marks = history.marks;
  return is_new;
}

std::vector<ClrRecord> Examiner::add_overruns(const Subject& subject, const Sighting& seen, Examination& found) const {
  std::vector<Tally> tallies = seen.tallies;
  std::erase_if(tallies, [&](const Tally& each) {
    return each.slot != clr_slot_fault || subject.code().sites[each.record.site].kind != SiteKind::access;
  });
  // Of those on one line the first stands for all, and a store is the worst.
  std::stable_partition(tallies.begin(), tallies.end(),
                        [](const Tally& each) { return (each.record.how & clr_write) != 0; });
  std::vector<ClrRecord> waived;
  for (const Tally& tally : tallies) {
    Fault fault = fault_at(subject, FaultKind::out_of_bounds, tally, seen.local);
    fault.overrun = overrun_of(subject.code().sites[fault.site], tally.record);
    const Overrun::Kind kind = fault.overrun->kind;
    if (kind == Overrun::Kind::forbidden && tally.record.object < subject.layout.entries.size())
      fault.detail =
          subject.layout.entries[tally.record.object].sizes[1] == 0 ? "CL_MEM_WRITE_ONLY" : "CL_MEM_READ_ONLY";
    found.overruns |= kind != Overrun::Kind::forbidden && kind != Overrun::Kind::misaligned &&
                      (kind != Overrun::Kind::beyond_image || fault.incidents[0].access != AccessKind::read);
    if (!options_.checks.bounds || file(subject, std::move(fault), found)) waived.push_back(tally.record);
  }
  return waived;
}

// An access that only the flags forbid does no harm, so it is made from then on, and gets the other checks.
bool Examiner::waive(Inquiry& inquiry, const ClrRecord& overrun) {
  if (overrun.value != clr_forbidden)
    return mark_line(inquiry.subject, inquiry.history, overrun.site, clr_mutes_overruns);
  const bool is_new = inquiry.history.unrestricted.insert(overrun.object).second;
  history_of(inquiry.subject);
  return is_new;
}

// Returns false if the group's disagreement leads to no barrier whichever way it goes, or if that is suppressed.
bool Examiner::find_divergence(Inquiry& inquiry) {
  const Subject& subject = inquiry.subject;
  Trial trial = trial_for(inquiry, Details::wanted);
  uint32_t flags = 0;
  for (; trial.direction < 2; ++trial.direction) {
    const Sighting seen = run(inquiry, trial);
    flags |= seen.flags;
    for (const Tally& barrier : seen.tallies) {
      if (barrier.slot != clr_slot_fault || subject.code().sites[barrier.record.site].kind != SiteKind::barrier)
        continue;
      Fault fault = fault_at(subject, FaultKind::barrier_divergence, barrier, seen.local);
      for (const Tally& branch : seen.tallies) {
        if (branch.record.site != barrier.record.value) continue;
        // A ghost reports from the barrier, so the calls that it knows are not those of its branch.
        fault.incidents.push_back(incident_of(subject, branch.record, seen.local));
        fault.incidents.back().calls.clear();
        fault.count = branch.count;
      }
      file(subject, std::move(fault), inquiry.found);
    }
    if ((seen.flags & clr_saw_divergence) != 0) return !inquiry.found.faults.empty();
  }
  if ((flags & clr_saw_unfollowed_barrier) != 0) inquiry.omit(Omission::Kind::unfollowed_barriers);
  return false;
}

}  // namespace clr
