#pragma once

#include <set>
#include <unordered_map>

#include "replay/rewrite/rebuild.hpp"
#include "replay/run/run_trace.hpp"

namespace clr {

/// The whole content of root memory objects, by id. One that is absent has not been written yet.
using State = std::map<Id, Blob>;

/// The chunks of a trace, and those that devices have returned since.
class ChunkPool final : public ChunkSource {
 public:
  explicit ChunkPool(const TraceFile& trace) : trace_(trace) {}

  bool read_chunk(const Hash& name, Bytes& into) const override;
  void add(const Hash& name, ByteSpan bytes);
  Blob store(ByteSpan bytes);
  /// With the bytes inside, unless a worker can find them all in the trace.
  Blob portable(const Blob& blob) const;
  /// Lets go of what no state names, once there is enough of it to be worth the search.
  void keep_only(const std::vector<const State*>& states);

 private:
  const TraceFile& trace_;
  std::unordered_map<Hash, Bytes, HashHasher> chunks_;
  uint64_t added_bytes_ = 0;
};

struct BenchSetup {
  Configuration configuration;
  std::string prelude;  ///< Lines to put before every source.
  Bytes fill{0};        ///< For memory that has not been written. Empty leaves it as the driver made it.
  Guard guard;
  double timeout = default_timeout;
  std::function<void()> heartbeat;
};

struct Results {
  State after;  ///< Of the roots that the work may have written.
  std::map<CommandNumber, Blob> readbacks;
  std::set<Id> broken_guards;
  std::optional<Stop> stop;
  bool lacks = false;  ///< It stopped because the device lacks something.
  std::string diagnostics;
};

/// A device on which any work can be run from any state. It uploads only what the device does not hold already, so
/// going on, going back and taking over another device's results are all the same thing. After a stop it starts afresh.
class Bench {
 public:
  Bench(const OpenTrace& trace, ChunkPool& pool, BenchSetup setup);
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  Results run(std::span<const Work> works, const State& before);
  Results run(const Work& work, const State& before) { return run({&work, 1}, before); }
  Results build(const ProgramRef& program);
  /// Frees what the work releases, without running the rest of it.
  void release(std::span<const Work> works);
  /// The next run uploads everything.
  void forget_contents() { holds_.clear(); }
  void restart();
  const BenchSetup& setup() const { return setup_; }
  const Target& target() const { return setup_.configuration.target; }

 private:
  void start();
  void prepare(const MemoryRef& root, const State& before);
  Results collect(const std::function<void()>& send);

  const OpenTrace& trace_;
  ChunkPool& pool_;
  BenchSetup setup_;
  Remarks remarks_;
  std::set<std::string> dropped_;
  std::optional<Session> session_;
  std::optional<Rebuilder> rebuilder_;
  std::map<Id, std::optional<Blob>> holds_;
  std::map<CommandNumber, Blob> arrived_;
};

/// The roots that the work touches, each with whether it may write there.
std::map<Id, std::pair<MemoryRef, bool>> roots_of(std::span<const Work> works);
/// The state after the work, without the memory that it releases.
void advance(State& state, const Results& results, std::span<const Work> works);

}  // namespace clr
