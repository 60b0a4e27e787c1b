#include "replay/inspect/memory_files.hpp"
#include "replay/run/bench.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/progress.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_waiting_works = 1024;

bool is_among(const std::vector<NumberRange>& ranges, uint64_t launch) {
  return std::ranges::any_of(ranges, [&](const NumberRange& range) { return range.holds(launch); });
}

/// Runs a trace's work on one device, stopping wherever memory is wanted.
class Snapshots {
 public:
  Snapshots(const Extraction& job, const Configuration& device, double timeout, const MemoryChoice& choice)
      : job_(job),
        choice_(choice),
        pool_(job.trace.file),
        bench_({pool_, job.trace.survey.facts.devices, timeout}, device),
        files_(job, pool_, choice) {}

  void add(Work work) {
    files_.follow(work.step, work.effects);
    for (const Access& access : work.effects.accesses) {
      if (work.step.as<Release>() != nullptr) {
        in_use_.erase(access.memory->id);
      } else {
        note_use(access.memory);
      }
    }
    if (work.step.as<Read>() == nullptr) waiting_.push_back(std::move(work));
    if (waiting_.size() >= most_waiting_works) catch_up();
  }

  void write(const Work& launch, std::string_view moment) {
    catch_up();
    files_.take_shape(launch.step, launch.effects);
    const std::string stem = formatted("launch-{}-{}", launch.effects.launch, moment);
    std::set<Id> written;
    const auto offer = [&](const MemoryRef& memory, const Access* argument) {
      const Access whole{memory, memory->in_root({}, memory->whole())};
      const Typing typing = argument != nullptr && argument->argument
                                ? Typing::by_argument(launch.effects.kernel, *argument)
                                : files_.typing_of(whole);
      if (!files_.is_chosen(*memory, typing) || !written.insert(memory->id).second) return;
      if (const auto content = state_.find(memory->root); content != state_.end())
        return files_.write(stem, whole, typing, content->second, whole.where);
      job_.remarks.add(
          formatted("nothing has written {} {} launch {}, so its file has the zeros that a replay starts with",
                    memory->label(), moment, launch.effects.launch));
      files_.write(stem, whole, typing, zeros(whole.where.bounds().end), whole.where);
    };
    for (const Access& access : launch.effects.accesses) offer(access.memory, &access);
    // A name means this launch's argument; only a number reaches other memory.
    for (const std::string& object : choice_.objects) {
      if (const auto found = in_use_.find(whole_number(object).value_or(0)); found != in_use_.end())
        offer(found->second, nullptr);
    }
    if (written.empty() && choice_.objects.empty())
      job_.remarks.add(formatted("launch {} takes no buffer or image", launch.effects.launch));
  }

  void conclude() { files_.conclude("that is in use at those launches"); }

 private:
  void note_use(const MemoryRef& memory) {
    if (in_use_.emplace(memory->id, memory).second && memory->parent) note_use(memory->parent);
  }

  Blob zeros(uint64_t size) {
    const auto zero_chunk = [&](uint64_t length) {
      const Bytes bytes(length);
      pool_.add(hash_of(bytes), bytes);
      return hash_of(bytes);
    };
    Blob blob{size, {}, std::vector(size / chunk_size, zero_chunk(chunk_size))};
    if (size % chunk_size != 0) blob.chunks.push_back(zero_chunk(size % chunk_size));
    return blob;
  }

  void catch_up() {
    if (waiting_.empty()) return;
    const Results results = bench_.run(waiting_, state_);
    if (const auto& stop = results.stop) {
      throw Error(formatted(
          "the replay on {} stopped at {}: {}; choose another --device, or --before an earlier launch{}",
          device_label(bench_.configuration().target.device), describe_command(job_.trace.file, stop->command),
          stop->reason, trimmed(stop->log).empty() ? "" : "\n" + std::string(trimmed(stop->log))));
    }
    advance(state_, results, waiting_);
    pool_.keep_only({&state_});
    waiting_.clear();
  }

  const Extraction& job_;
  const MemoryChoice& choice_;
  ChunkPool pool_;
  Bench bench_;
  MemoryFiles files_;
  State state_;
  std::vector<Work> waiting_;
  std::map<Id, MemoryRef> in_use_;
};

}  // namespace

void extract_readbacks(const Extraction& job, const TraceFile& results, const ChunkSource& chunks,
                       const MemoryChoice& choice) {
  MemoryFiles files(job, chunks, choice);
  Progress progress("writing read-backs", job.trace.survey.commands);
  Tracker tracker;
  StepReader reader(results);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    files.follow(step, effects);
    if (!is_readback(step) || !step.readback || !effects.obstacle.empty()) continue;
    progress.show(step.number);
    const Access& access = effects.accesses.at(0);
    const Typing typing = files.typing_of(access);
    if (!files.is_chosen(*access.memory, typing)) continue;
    files.write(formatted("readback-{}", step.number), access, typing, *step.readback,
                {0, Rows::pitched(access.where.rows.extent, 0, 0)});
  }
  files.conclude("that is read back");
}

void extract_launches(const Extraction& job, const Configuration& device, double timeout, const Moments& moments,
                      const MemoryChoice& choice) {
  const uint64_t launches = job.trace.survey.launches;
  std::set<uint64_t> wanted;
  for (const auto* ranges : {&moments.before, &moments.after}) {
    for (const NumberRange& range : *ranges) {
      if (const uint64_t last = range.last == UINT64_MAX ? range.first : range.last; last > launches)
        throw Error(
            formatted("there is no launch {}: the trace has {}", last, counted(launches, "launch", "launches")));
      for (uint64_t launch = range.first; launch <= std::min(range.last, launches); ++launch) wanted.insert(launch);
    }
  }
  require_device_suffices(job.trace, device.target);
  Snapshots snapshots(job, device, timeout, choice);
  Progress progress("replaying on " + device.target.device.name, job.trace.survey.commands);
  WorkReader reader(job.trace.file);
  for (Work work; !wanted.empty() && reader.next(work);) {
    progress.show(work.step.number);
    const uint64_t launch = work.effects.launch;
    if (wanted.erase(launch) == 0) {
      snapshots.add(std::move(work));
      continue;
    }
    if (is_among(moments.before, launch)) snapshots.write(work, "before");
    // A launch that crashes must not cost the user its inputs.
    if (wanted.empty() && !is_among(moments.after, launch)) break;
    snapshots.add(work);
    if (is_among(moments.after, launch)) snapshots.write(work, "after");
  }
  if (!wanted.empty())
    throw Error(
        formatted("launch {} cannot be replayed; \"clreplay info\" says what the trace lacks", *wanted.begin()));
  snapshots.conclude();
}

}  // namespace clr
