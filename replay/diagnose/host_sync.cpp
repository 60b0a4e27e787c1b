#include "replay/diagnose/host_sync.hpp"

#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_pairs = 64;
constexpr size_t uses_remembered = 64;

std::string kind_of(const Work& work) {
  return work.is_launch() ? work.effects.kernel->name : std::string(kind_name(work.step.command));
}

}  // namespace

HostSync::HostSync(Lab& lab) : lab_(lab) {
  std::map<Id, std::list<std::pair<Work, Access>>> recent;
  std::set<std::string> kinds;
  std::map<Id, CommandNumber> bare_stores;
  WorkReader reader(lab.trace.file);
  for (Work work; reader.next(work);) {
    lab.heartbeat();
    if (const auto* release = work.step.as<Release>()) {
      recent.erase(release->id);
      continue;
    }
    note_pairs(work, recent, kinds);
    if (!work.open_maps.empty() && kinds.insert("mapped " + kind_of(work)).second) involved_.insert(work.step.number);
    for (const Access& access : work.effects.accesses) {
      if (work.is_bare_store) bare_stores.try_emplace(access.memory->root, work.step.number);
      const auto store = bare_stores.find(access.memory->root);
      if (!access.reads || store == bare_stores.end() || !kinds.insert(formatted("bare {}", store->first)).second)
        continue;
      Finding finding = Lab::about(work, Cause::host_sync);
      finding.verdict = formatted("The host program is at fault: it changes {} behind the API's back.",
                                  root_of(access.memory)->label());
      finding.evidence = {
          formatted(
              "at command {} it had stored to the CL_MEM_USE_HOST_PTR memory without mapping it, and {} then uses it",
              store->second, work.description()),
          "a device that keeps its own copy never sees such a store"};
      finding.advice =
          "Map the buffer before the host touches that memory and unmap it afterwards, or use clEnqueueWriteBuffer or "
          "clEnqueueFillBuffer.";
      lab.report(std::move(finding));
    }
  }
}

void HostSync::note_pairs(const Work& work, std::map<Id, std::list<std::pair<Work, Access>>>& recent,
                          std::set<std::string>& kinds) {
  if (work.timing.place == 0) return;
  for (const Access& access : work.effects.accesses) {
    auto& uses = recent[access.memory->root];
    std::erase_if(uses, [&](const auto& use) {
      const auto& [earlier, other] = use;
      if (earlier.step.number == work.step.number) return false;
      if (work.timing.follows(earlier.timing)) {
        // Whatever is unordered with the earlier use is so with this one too.
        return (access.writes || !other.writes) && access.where.bounds().covers(other.where.bounds());
      }
      if ((!access.writes && !other.writes) || !access.where.bounds().overlaps(other.where.bounds()) ||
          earlier_by_later_.size() >= most_pairs)
        return false;
      if (kinds.insert(formatted("{} {} {}", kind_of(earlier), kind_of(work), access.memory->root)).second) {
        earlier_by_later_.emplace(work.step.number, earlier.step.number);
        firsts_.insert(earlier.step.number);
        involved_.insert({work.step.number, earlier.step.number});
      }
      return false;
    });
    uses.emplace_back(Work{{work.step.number, work.step.command}, work.effects, {}, {}, {}, work.timing}, access);
    if (uses.size() > uses_remembered) uses.pop_front();
  }
}

std::vector<const State*> HostSync::kept_states() const {
  std::vector<const State*> states;
  for (const auto& [number, earlier] : kept_) states.push_back(&earlier.before);
  return states;
}

void HostSync::try_both_orders(const Earlier& earlier, const Work& later, const State& before, Bench& bench) {
  State start = before;
  for (const auto& [id, use] : roots_of({&earlier.work, 1})) {
    start.erase(id);
    if (earlier.before.contains(id)) start[id] = earlier.before.at(id);
  }
  const std::array as_recorded{earlier.work, later};
  const Results forwards = bench.run(as_recorded, start);
  const Results backwards = bench.run(std::array{later, earlier.work}, start);
  if (forwards.stop || backwards.stop) return;
  const Differences differences = lab_.compare(as_recorded, forwards, backwards);
  if (differences.agree() || !lab_.compare(as_recorded, forwards, bench.run(as_recorded, start)).agree()) return;
  Finding finding = Lab::about(later.is_launch() ? later : earlier.work, Cause::host_sync);
  finding.verdict = formatted("The host program is at fault: nothing makes {} wait for {}.", later.description(),
                              earlier.work.description());
  finding.evidence = {later.timing.queue == earlier.work.timing.queue
                          ? "they use the same memory in an out-of-order queue, with no event or barrier between them"
                          : "they use the same memory from different queues, with no event or wait between them",
                      formatted("run one after the other in each order, they give different results in {}",
                                differences.different[0].memory->label())};
  if (const auto* write = earlier.work.step.as<Write>(); write != nullptr && write->on.blocking) {
    finding.evidence.emplace_back(
        "a blocking write only frees the host's memory: it need not be complete when it returns");
  }
  finding.advice =
      "Put the earlier command's event in the later one's wait list, or call clFinish on the earlier one's queue in "
      "between.";
  lab_.report(std::move(finding));
}

void HostSync::examine_maps(const Work& work, const State& before, const Results& results) {
  for (const auto& [command, mapped] : work.open_maps) {
    const Id root = mapped.memory->root;
    // Reading what is mapped for reading is allowed.
    const bool changes_it =
        results.after.contains(root) && (!before.contains(root) || before.at(root) != results.after.at(root));
    if (!mapped.writes && !changes_it) continue;
    Finding finding = Lab::about(work, Cause::host_sync);
    finding.verdict = formatted("The host program is at fault: {} uses {} while it is mapped.", work.description(),
                                mapped.memory->label());
    finding.evidence = {formatted("command {} mapped it for {}, and nothing had unmapped it", command,
                                  mapped.writes ? "writing" : "reading"),
                        "that works where host and device share memory, and gives stale data elsewhere"};
    finding.advice = "Unmap the memory before the device uses it, and map it again afterwards.";
    lab_.report(std::move(finding));
  }
}

void HostSync::examine(const Work& work, const State& before, const Results& results, Bench& bench) {
  examine_maps(work, before, results);
  const auto [first, last] = earlier_by_later_.equal_range(work.step.number);
  for (auto pair = first; pair != last; ++pair) {
    if (const auto earlier = kept_.find(pair->second); earlier != kept_.end())
      try_both_orders(earlier->second, work, before, bench);
  }
  if (!firsts_.contains(work.step.number)) return;
  Earlier& kept = kept_[work.step.number] = {work, {}};
  for (const auto& [id, use] : roots_of({&work, 1})) {
    if (before.contains(id)) kept.before[id] = before.at(id);
  }
}

}  // namespace clr
