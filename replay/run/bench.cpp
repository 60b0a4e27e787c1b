#include "replay/run/bench.hpp"

#include <algorithm>
#include <utility>

#include "replay/os/stopwatch.hpp"
#include "replay/source/tokens.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/invariant.hpp"
#include "trace/opencl.hpp"
#include "trace/references.hpp"

namespace clr {
namespace {

/// Drivers keep some of what every build allocates.
constexpr uint64_t lists_for_one_worker = 200;

/// A larger buffer is uploaded in pieces, which stay in the processor's caches on their way.
constexpr size_t chunks_in_piece = 16;

/// As a command that waits for ever, or an open map, could.
bool may_outlast_its_run(const Step& step) {
  return step.as<CreateUserEvent>() != nullptr || step.as<Map>() != nullptr || step.as<SetDefaultQueue>() != nullptr;
}

/// A function that is only `inline` has no definition to call, so a program that has one links only when optimised.
std::string inline_prelude(const Build& build, const Blob& source, const ChunkSource& chunks) {
  if (build.compile_only ||
      std::ranges::count(parse_build_options(build.options), "-cl-opt-disable", &BuildOption::flag) == 0)
    return "";
  std::set<std::string> keywords;
  const auto look_at = [&](const Blob& text) {
    for (const Token& token : tokenise_into_directives(read_text(text, chunks))) {
      if (is_one_of(token.text, {"inline", "__inline", "__inline__"})) keywords.insert(token.text);
    }
  };
  look_at(source);
  for (const IncludedFile& file : build.files) look_at(file.content);
  std::string prelude;
  for (const std::string& keyword : keywords) prelude += formatted("#undef {0}\n#define {0}\n", keyword);
  return prelude;
}

std::optional<Blob> content_of(const State& state, Id root) {
  return state.contains(root) ? std::optional(state.at(root)) : std::nullopt;
}

}  // namespace

void advance(State& state, const Results& results, std::span<const Work> works) {
  for (const auto& [root, blob] : results.after) state[root] = blob;
  for (const Work& work : works) {
    if (const auto* release = work.step.as<Release>()) state.erase(release->id);
  }
}

void Bench::start() {
  SessionOptions options{{context_.pool.trace().path()}};
  options.on_chunk = [this](const Hash& name, ByteSpan bytes) { context_.pool.add(name, bytes); };
  options.on_record = [this](Record&& record) {
    if (auto* payload = std::get_if<Payload>(&record)) arrived_.readbacks[payload->command] = std::move(payload->data);
    if (auto* told = std::get_if<Signature>(&record)) arrived_.signatures[told->command] = std::move(told->parameters);
  };
  if (context_.heartbeat) options.on_progress = [this](CommandNumber) { context_.heartbeat(); };
  if (context_.times_commands) {
    options.on_time = [this](const CommandTime& time) {
      arrived_.times[time.command] = 1e-9 * static_cast<double>(time.end - time.start);
    };
  }
  session_ = start_session(configuration_.target, std::move(options));
  fit_ = fit_to(configuration_, context_.made_for, remarks_, dropped_);
}

void Bench::restart() {
  rebuilder_.reset();
  session_.reset();
  holds_.clear();
  contexts_.clear();
  last_number_ = lists_run_ = 0;
}

void Bench::send(Step step) {
  fit_(step);
  if (const auto* program = step.as<CreateProgram>(); program != nullptr && program->form == ProgramForm::source)
    last_source_ = program->content;
  if (auto* build = step.as<Build>()) build->prelude += inline_prelude(*build, last_source_, context_.pool);
  if (step.upload) step.upload = context_.pool.portable(*step.upload);
  session_->send(std::move(step));
}

Rebuilder& Bench::rebuilder() {
  expect(last_number_ == 0, "a worker runs either work or lists of steps, whose ids would clash");
  if (rebuilder_) return *rebuilder_;
  Guard guard = context_.guard;
  guard.largest_buffer = limit_of(configuration_.target.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  guard.largest_constant_buffer = limit_of(configuration_.target.device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  return rebuilder_.emplace([this](Step&& step) { send(std::move(step)); }, guard);
}

Results Bench::collect(const std::function<void()>& send_all) {
  const Stopwatch stopwatch;
  if (!session_) start();
  session_->set_timeout(context_.timeout);
  arrived_ = {};
  try {
    send_all();
    session_->drain();
    arrived_.stop = session_->stop();
  } catch (const MissingFeatureAt& missing) {
    arrived_.stop = Stop{StopKind::failed, missing.command, std::string("it lacks ") + missing.what()};
    arrived_.lacks_feature = true;
  } catch (...) {
    restart();  // The worker is in the middle of a run.
    throw;
  }
  Results results = std::move(arrived_);
  const std::string diagnostics = session_->take_diagnostics();
  if (options_.reads_log) {
    results.log = read_oclgrind_log(diagnostics);
    results.output = session_->output();
  }
  // Oclgrind counts its reports for as long as it lives, and goes quiet at a limit.
  if (results.stop || !results.log.first_headline.empty() || !results.output.empty()) restart();
  results.seconds = stopwatch.seconds();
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

void Bench::upload_changes(const MemoryRef& root, const Blob& content, const std::optional<Blob>& held) {
  static const Hash zeros = hash_of(Bytes(chunk_size));
  const std::vector<Hash>& wanted = content.chunks;
  std::vector<Hash> there = held ? held->chunks : std::vector<Hash>();
  if (there.empty() && std::ranges::count(wanted, zeros) > std::ssize(wanted) / 2) {
    rebuilder().prefill(root, {0});
    there.assign(wanted.size(), zeros);
  }
  there.resize(wanted.size());
  for (size_t at = 0; at < wanted.size();) {
    const uint64_t offset = at * chunk_size;
    Blob piece;
    for (; at < wanted.size() && wanted[at] != there[at] && piece.chunks.size() < chunks_in_piece; ++at)
      piece.chunks.push_back(wanted[at]);
    piece.size = std::min(at * chunk_size, content.size) - offset;
    if (piece.chunks.empty()) {
      ++at;
    } else {
      rebuilder().upload(root, offset, piece);
    }
  }
}

void Bench::prepare(const MemoryRef& root, const State& before) {
  const std::optional<Blob> content = content_of(before, root->id);
  const auto held = holds_.find(root->id);
  if (held != holds_.end() && held->second == content) return;
  // Where Oclgrind looks for faults, only one whole write counts as initialising a buffer.
  if (content && content->chunks.size() > chunks_in_piece && !root->image && !options_.reads_log) {
    upload_changes(root, *content, held != holds_.end() ? held->second : std::nullopt);
  } else if (content) {
    rebuilder().upload(root, *content);
  }
  if (!content && !options_.fill.empty()) rebuilder().prefill(root, options_.fill);
  holds_[root->id] = content;
}

// A pointer in the data is relocated as it is uploaded, and only if its allocation exists by then. One that takes the
// addresses of another has to wait for that one's release.
void Bench::make_allocations(std::span<const Work> works) {
  std::vector<Range> released;
  for (const Work& work : works) {
    for (const Access& access : work.effects.accesses) {
      const MemoryRef root = root_of(access.memory);
      const auto* allocation = std::get_if<Allocate>(&root->creation);
      if (allocation == nullptr) continue;
      const Range addresses{allocation->address, allocation->address + root->size};
      if (work.step.as<Release>() != nullptr) released.push_back(addresses);
      if (rebuilder().has(*root) || std::ranges::any_of(released, [&](Range each) { return each.overlaps(addresses); }))
        continue;
      rebuilder().memory_id(root);
      forget_contents();
    }
  }
}

Results Bench::run(std::span<const Work> works, const State& before) {
  std::map<CommandNumber, Id> snapshots;
  std::map<CommandNumber, Id> guards;
  Results results = collect([&] {
    make_allocations(works);
    auto roots = roots_of(works);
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
      rebuilder().perform(work);
    }
    for (const auto& [id, use] : roots) {
      if (use.may_write) snapshots[rebuilder().download(use.root, content_of(before, id))] = id;
      for (const CommandNumber read : rebuilder().read_guards(use.root)) guards[read] = id;
    }
  });
  std::map<CommandNumber, Blob> arrived = std::exchange(results.readbacks, {});
  if (results.stop) return results;
  for (auto& [number, blob] : arrived) {
    if (const auto guard = guards.find(number); guard != guards.end()) {
      if (read_blob(blob, context_.pool) != Bytes(blob.size, context_.guard.fill))
        results.broken_guards.insert(guard->second);
    } else if (const auto snapshot = snapshots.find(number); snapshot != snapshots.end()) {
      if (session_) holds_[snapshot->second] = blob;
      results.after[snapshot->second] = std::move(blob);
    } else {
      results.readbacks[number] = std::move(blob);
    }
  }
  return results;
}

/// Contexts are slow to make, so they stay for the next list. `live` collects the other objects that are left.
void Bench::send_renumbered(std::span<const Step> steps, std::set<Id>& live) {
  const CommandNumber base = last_number_;
  for (Step step : steps) {
    if (step.number != 0) step.number += base;
    last_number_ = std::max(last_number_, step.number);
    if (auto* await = step.as<Await>()) await->command += base;
    if (const auto* context = step.as<CreateContext>()) {
      if (!contexts_.insert(context->id).second) continue;
    } else if (const auto* release = step.as<Release>()) {
      live.erase(release->id);
      contexts_.erase(release->id);
    } else {
      const Enqueue* on = enqueue_of(step.command);
      live.insert({object_made(step.command), on != nullptr ? on->event : 0});
    }
    const Id allocation = step.as<Allocate>() != nullptr ? step.as<Allocate>()->id : 0;
    send(std::move(step));
    if (allocation != 0) send({added_number(), Prefill{allocation, {0}}});
  }
  live.erase(0);
}

Results Bench::run(std::span<const Step> steps) {
  const bool needs_own_worker = std::ranges::any_of(steps, may_outlast_its_run);
  if (needs_own_worker || rebuilder_) restart();
  const CommandNumber base = last_number_;
  std::set<Id> live;
  Results results = collect([&] { send_renumbered(steps, live); });
  if (needs_own_worker || ++lists_run_ == lists_for_one_worker) restart();
  for (auto id = live.rbegin(); session_ && id != live.rend(); ++id) send({++last_number_, Release{*id}});

  if (results.stop && results.stop->command > base) results.stop->command -= base;
  for (const auto& [number, blob] : std::exchange(results.readbacks, {}))
    results.readbacks[number - base] = {blob.size, read_blob(blob, context_.pool), {}};
  for (const auto& [number, told] : std::exchange(results.signatures, {})) results.signatures[number - base] = told;
  return results;
}

}  // namespace clr
