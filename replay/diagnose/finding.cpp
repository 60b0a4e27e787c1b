#include "replay/diagnose/finding.hpp"

#include "trace/invariant.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct CauseEntry {
  Cause cause;
  std::string_view name;
  Blame blame;
};

/// The most important first.
constexpr std::array causes{CauseEntry{Cause::barrier_divergence, "barrier-divergence", Blame::kernel},
                            CauseEntry{Cause::race, "race", Blame::kernel},
                            CauseEntry{Cause::out_of_bounds, "out-of-bounds", Blame::kernel},
                            CauseEntry{Cause::uninitialized, "uninitialized", Blame::kernel},
                            CauseEntry{Cause::undefined, "undefined", Blame::kernel},
                            CauseEntry{Cause::nan, "nan", Blame::kernel},
                            CauseEntry{Cause::host_sync, "host-sync", Blame::host},
                            CauseEntry{Cause::compiler, "compiler", Blame::driver},
                            CauseEntry{Cause::runtime, "runtime", Blame::driver},
                            CauseEntry{Cause::fast_math, "fast-math", Blame::build_options},
                            CauseEntry{Cause::undetermined, "undetermined", Blame::unknown},
                            CauseEntry{Cause::order, "order", Blame::nobody},
                            CauseEntry{Cause::rounding, "rounding", Blame::nobody}};

const CauseEntry* entry_of(Cause cause) {
  const auto* entry = std::ranges::find(causes, cause, &CauseEntry::cause);
  expect(entry != causes.end(), "every cause is in the table");
  return entry;
}

/// A finding with no line may be about any.
bool may_share_a_line(const Finding& first, const Finding& second) {
  const auto has_line = [](const Incident& each) { return each.place.line != 0; };
  if (!first.fault || std::ranges::none_of(first.fault->incidents, has_line)) return true;
  if (!second.fault || std::ranges::none_of(second.fault->incidents, has_line)) return true;
  const auto line_of = [](const Incident& each) { return std::tie(each.place.line, each.place.file); };
  const std::vector<Incident>& incidents = first.fault->incidents;
  return std::ranges::find_first_of(incidents, second.fault->incidents, {}, line_of, line_of) != incidents.end();
}

/// Rounding within the tolerance is said once, and not at all beside rounding that some kernel magnifies.
void merge_into(std::vector<Finding>& findings, Finding finding) {
  for (Finding& known : findings) {
    const bool same_subject = finding.kernel ? same_kernel(known.kernel, finding.kernel)
                                             : !known.kernel && known.conclusion == finding.conclusion;
    const bool is_repeat = finding.cause == Cause::rounding ? same_subject || !known.difference || !finding.difference
                                                            : same_subject && may_share_a_line(known, finding);
    if (known.cause != finding.cause || !is_repeat) continue;
    const uint64_t count = (known.fault ? known.fault->count : 0) + (finding.fault ? finding.fault->count : 0);
    if (!known.difference && finding.difference) known = std::move(finding);
    if (known.fault) known.fault->count = count;
    return;
  }
  findings.push_back(std::move(finding));
}

}  // namespace

std::vector<Cause> all_causes() {
  std::vector<Cause> all;
  for (const CauseEntry& entry : causes) all.push_back(entry.cause);
  return all;
}

std::string_view cause_name(Cause cause) { return entry_of(cause)->name; }
Blame blame_for(Cause cause) { return entry_of(cause)->blame; }

Cause cause_of(FaultKind kind) {
  if (kind == FaultKind::race) return Cause::race;
  if (kind == FaultKind::barrier_divergence) return Cause::barrier_divergence;
  if (kind == FaultKind::out_of_bounds) return Cause::out_of_bounds;
  return kind == FaultKind::uninitialized ? Cause::uninitialized : Cause::undefined;
}

Finding finding_about(const Work& work, Cause cause, Conclusion conclusion, Particulars about) {
  return {cause, conclusion, std::move(about), work.effects.launch, work.step.number, work.effects.kernel};
}

void Selection::refuse() const {
  std::string range = launches.last == UINT64_MAX ? formatted(" {}-", launches.first)
                                                  : formatted(" {}-{}", launches.first, launches.last);
  if (launches.first == launches.last) range = formatted(" {}", launches.first);
  if (launches.first <= 1 && launches.last == UINT64_MAX) range.clear();
  throw Error(formatted("there is no launch{}{}{}; \"clreplay dump\" lists them", range,
                        kernel.empty() ? "" : " of a kernel named ", kernel));
}

void Diagnosis::add(Finding finding) { merge_into(findings, std::move(finding)); }
void Diagnosis::add_suppressed(Finding finding) { merge_into(suppressed, std::move(finding)); }

void Diagnosis::rank_findings() {
  // What is known to change a result matters more than what only could.
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return std::tuple(is_harmless(each.cause), each.cause == Cause::undetermined,
                      !each.difference && !each.stops_replay, entry_of(each.cause));
  });
}

bool Diagnosis::has_fault(const KernelRef& kernel) const {
  return has([&](const Finding& each) { return !is_harmless(each.cause) && same_kernel(each.kernel, kernel); });
}

}  // namespace clr
