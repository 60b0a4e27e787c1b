#include "replay/diagnose/host_sync.hpp"

#include "trace/text.hpp"

namespace clr {

using enum Evidence::Kind;

HostSync::HostSync(Testbed& testbed, Diagnosis& diagnosis) : comparer_(testbed.comparer), diagnosis_(diagnosis) {
  constexpr size_t most_pairs = 64;
  UnorderedUses uses;
  // One of each kind is enough.
  std::set<std::tuple<std::string, std::string, Id>> pairs;
  std::set<std::string> users_of_maps;
  std::set<Id> reported;
  std::map<Id, CommandNumber> bare_stores;
  WorkReader reader(testbed.trace.file);
  for (Work work; reader.next(work);) {
    testbed.heartbeat();
    const CommandNumber number = work.step.number;
    // A call that the trace lacks, such as a wait for a semaphore, may have ordered anything.
    if (testbed.trace.survey.is_past_unknown_call(number)) {
      diagnosis.warnings.add(
          formatted("the host's synchronisation is unverified after command {}, a call that the trace lacks",
                    testbed.trace.survey.unknown_call));
      break;
    }
    if (work.step.source_changed) {
      Finding finding =
          finding_about(work, Cause::host_sync, Conclusion::changed_source, {.command = work.description()});
      finding.add(source_changed, {.memory = work.effects.accesses[0].memory->label()});
      diagnosis.add(std::move(finding));
    }
    for (const UnorderedUses::Use& earlier : uses.follow(work)) {
      if (work.timing.is_hosts() || pairs.size() == most_pairs ||
          !pairs.emplace(earlier.action, action_of(work), earlier.access.memory->root).second)
        continue;
      earlier_by_later_.emplace(number, earlier.command);
      firsts_.insert(earlier.command);
      involved_.insert({number, earlier.command});
    }
    if (!work.open_maps.empty() && users_of_maps.insert(action_of(work)).second) involved_.insert(number);
    for (const Access& access : work.effects.accesses) {
      const Id root = access.memory->root;
      if (work.is_bare_store) bare_stores.try_emplace(root, number);
      if (!access.reads || !bare_stores.contains(root) || !reported.insert(root).second) continue;
      Finding finding =
          finding_about(work, Cause::host_sync, Conclusion::bare_store, {.memory = root_of(access.memory)->label()});
      finding.evidence = {{bare_store, {.number = bare_stores.at(root), .command = work.description()}},
                          {device_keeps_copy}};
      diagnosis.add(std::move(finding));
    }
  }
}

std::vector<const State*> HostSync::kept_states() const {
  std::vector<const State*> states;
  for (const auto& [number, earlier] : kept_) states.push_back(&earlier.before);
  return states;
}

void HostSync::try_both_orders(const Earlier& earlier, const Work& later, const State& before, Bench& bench) {
  State start = before;
  for (const auto& [id, use] : roots_of({&earlier.work, 1})) start.erase(id);
  start.insert(earlier.before.begin(), earlier.before.end());
  const std::array as_recorded{earlier.work, later};
  const Results forwards = bench.run(as_recorded, start);
  const Results backwards = bench.run(std::array{later, earlier.work}, start);
  if (forwards.stop || backwards.stop) return;
  const Differences differences = comparer_.compare(as_recorded, forwards, backwards);
  if (differences.agree() || !comparer_.compare(as_recorded, forwards, bench.run(as_recorded, start)).agree()) return;
  Finding finding =
      finding_about(later.is_launch() ? later : earlier.work, Cause::host_sync, Conclusion::unordered_commands,
                    {.command = later.description(), .earlier_command = earlier.work.description()});
  finding.add(later.timing.queue == earlier.work.timing.queue ? unordered_in_queue : unordered_across_queues);
  finding.add(order_matters, {.memory = differences.different[0].memory->label()});
  if (const auto* write = earlier.work.step.as<Write>(); write != nullptr && write->on.blocking)
    finding.add(write_may_be_pending);
  diagnosis_.add(std::move(finding));
}

void HostSync::examine(const Work& work, const State& before, const Results& results, Bench& bench) {
  for (const auto& [command, mapped] : work.open_maps) {
    const Id root = mapped.memory->root;
    // Reading what is mapped for reading is allowed.
    const bool changes_it =
        results.after.contains(root) && (!before.contains(root) || before.at(root) != results.after.at(root));
    if (!mapped.writes && !changes_it) continue;
    Finding finding = finding_about(work, Cause::host_sync, Conclusion::use_while_mapped,
                                    {.command = work.description(), .memory = mapped.memory->label()});
    finding.evidence = {{mapped.writes ? mapped_for_writing : mapped_for_reading, {.number = command}},
                        {map_may_be_stale}};
    diagnosis_.add(std::move(finding));
  }

  const auto [first, last] = earlier_by_later_.equal_range(work.step.number);
  for (auto pair = first; pair != last; ++pair) {
    if (const auto earlier = kept_.find(pair->second); earlier != kept_.end())
      try_both_orders(earlier->second, work, before, bench);
  }
  if (!firsts_.contains(work.step.number)) return;
  State inputs;
  for (const auto& [id, use] : roots_of({&work, 1})) {
    if (before.contains(id)) inputs[id] = before.at(id);
  }
  kept_[work.step.number] = {work, std::move(inputs)};
}

}  // namespace clr
