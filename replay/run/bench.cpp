#include "replay/run/bench.hpp"

#include <unordered_set>

namespace clr {
namespace {

constexpr uint64_t collect_after = uint64_t{64} << 20;

}  // namespace

bool ChunkPool::read_chunk(const Hash& name, Bytes& into) const {
  const auto found = chunks_.find(name);
  if (found == chunks_.end()) return trace_.read_chunk(name, into);
  into = found->second;
  return true;
}

void ChunkPool::add(const Hash& name, ByteSpan bytes) {
  if (chunks_.try_emplace(name, bytes.begin(), bytes.end()).second) added_bytes_ += bytes.size();
}

Blob ChunkPool::store(ByteSpan bytes) {
  return make_blob({bytes.data(), bytes.size()}, [this](size_t, ByteSpan chunk) {
    const Hash name = hash_of(chunk);
    add(name, chunk);
    return name;
  });
}

Blob ChunkPool::portable(const Blob& blob) const {
  if (std::none_of(blob.chunks.begin(), blob.chunks.end(), [&](const Hash& name) { return chunks_.contains(name); }))
    return blob;
  return {blob.size, read_blob(blob, *this), {}};
}

void ChunkPool::keep_only(const std::vector<const State*>& states) {
  if (added_bytes_ < collect_after) return;
  std::unordered_set<Hash, HashHasher> named;
  for (const State* state : states) {
    for (const auto& [root, blob] : *state) named.insert(blob.chunks.begin(), blob.chunks.end());
  }
  std::erase_if(chunks_, [&](const auto& chunk) { return !named.contains(chunk.first); });
  added_bytes_ = 0;
}

std::map<Id, std::pair<MemoryRef, bool>> roots_of(std::span<const Work> works) {
  std::map<Id, std::pair<MemoryRef, bool>> roots;
  for (const Work& work : works) {
    if (work.step.as<Release>() != nullptr) continue;
    for (const Access& access : work.effects.accesses) {
      roots.try_emplace(access.memory->root, root_of(access.memory), false).first->second.second |= access.writes;
    }
  }
  return roots;
}

void advance(State& state, const Results& results, std::span<const Work> works) {
  for (const auto& [root, blob] : results.after) state[root] = blob;
  for (const Work& work : works) {
    if (const auto* release = work.step.as<Release>()) state.erase(release->id);
  }
}

Bench::Bench(const OpenTrace& trace, ChunkPool& pool, BenchSetup setup)
    : trace_(trace), pool_(pool), setup_(std::move(setup)) {}

void Bench::restart() {
  rebuilder_.reset();
  session_.reset();
  holds_.clear();
}

void Bench::start() {
  SessionOptions options{{trace_.file.path()}, setup_.timeout};
  options.on_chunk = [this](const Hash& name, ByteSpan bytes) { pool_.add(name, bytes); };
  options.on_record = [this](Record&& record) {
    if (auto* payload = std::get_if<Payload>(&record)) arrived_[payload->command] = std::move(payload->data);
  };
  if (setup_.heartbeat) options.on_progress = [this](CommandNumber) { setup_.heartbeat(); };
  session_.emplace(target().driver, target().index, std::move(options));
  const FlagChange& flags = setup_.configuration.flags;
  const std::array edits{change_flags({"", flags.drop}, dropped_),
                         adapt_to_device(trace_.survey.facts.devices, target().device, remarks_),
                         change_flags({flags.add, ""}, dropped_)};
  rebuilder_.emplace(
      [this, edits](Step&& step) {
        for (const Edit& edit : edits) edit(step);
        if (auto* build = step.as<Build>()) build->prelude += setup_.prelude;
        if (step.upload) step.upload = pool_.portable(*step.upload);
        session_->send(std::move(step));
      },
      setup_.guard);
}

void Bench::prepare(const MemoryRef& root, const State& before) {
  const auto wanted = before.find(root->id);
  const std::optional<Blob> content = wanted != before.end() ? std::optional(wanted->second) : std::nullopt;
  if (const auto held = holds_.find(root->id); held != holds_.end() && held->second == content) return;
  if (content) {
    rebuilder_->upload(root, *content);
  } else if (!setup_.fill.empty()) {
    rebuilder_->prefill(root, setup_.fill);
  }
  holds_[root->id] = content;
}

Results Bench::collect(const std::function<void()>& send) {
  if (!session_) start();
  arrived_.clear();
  Results results;
  try {
    send();
    session_->drain();
    results.stop = session_->stop();
  } catch (const MissingFeatureAt& lack) {
    results.stop = Stop{StopKind::failed, lack.command, std::string("it lacks ") + lack.what()};
    results.lacks = true;
  }
  results.diagnostics = session_->take_diagnostics();
  if (results.stop) restart();
  return results;
}

void Bench::release(std::span<const Work> works) {
  for (const Work& work : works) {
    const auto* released = work.step.as<Release>();
    if (released == nullptr || !rebuilder_) continue;
    holds_.erase(released->id);
    rebuilder_->perform(work);
  }
}

Results Bench::build(const ProgramRef& program) {
  return collect([&] { rebuilder_->build(program); });
}

Results Bench::run(std::span<const Work> works, const State& before) {
  auto roots = roots_of(works);
  std::map<CommandNumber, Id> snapshots;
  std::map<CommandNumber, Id> guards;
  Results results = collect([&] {
    std::set<Id> prepared;
    for (const Work& work : works) {
      if (const auto* release = work.step.as<Release>()) {
        roots.erase(release->id);
        holds_.erase(release->id);
      } else {
        for (const Access& access : work.effects.accesses) {
          if (prepared.insert(access.memory->root).second) prepare(root_of(access.memory), before);
        }
      }
      rebuilder_->perform(work);
    }
    for (const auto& [id, use] : roots) {
      const auto known = before.find(id);
      if (use.second)
        snapshots[rebuilder_->download(use.first,
                                       known != before.end() ? std::optional(known->second) : std::nullopt)] = id;
      if (setup_.guard.before == 0) continue;
      rebuilder_->memory_id(use.first);
      for (const CommandNumber read : rebuilder_->read_guards(use.first)) guards[read] = id;
    }
  });
  if (results.stop) return results;
  for (auto& [number, blob] : arrived_) {
    if (const auto guard = guards.find(number); guard != guards.end()) {
      if (read_blob(blob, pool_) != Bytes(blob.size, setup_.guard.fill)) results.broken_guards.insert(guard->second);
    } else if (const auto snapshot = snapshots.find(number); snapshot != snapshots.end()) {
      holds_[snapshot->second] = results.after[snapshot->second] = std::move(blob);
    } else {
      results.readbacks[number] = std::move(blob);
    }
  }
  return results;
}

}  // namespace clr
