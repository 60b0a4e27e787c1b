#pragma once

#include "replay/rewrite/rebuild.hpp"
#include "replay/run/oclgrind_log.hpp"
#include "replay/run/run_trace.hpp"
#include "replay/state/chunk_pool.hpp"

namespace clr {

/// What the benches of one job share.
struct BenchContext {
  ChunkPool& pool;
  std::vector<Device> made_for;  ///< The devices that the commands were written for.
  double timeout = default_timeout;
  std::function<void()> heartbeat;  ///< Called while anything runs. It may throw.
  Guard guard;
  bool times_commands = false;
};

struct BenchOptions {
  Bytes fill{0};           ///< For memory that has not been written. Empty leaves it as the driver made it.
  bool reads_log = false;  ///< Collects what Oclgrind reports, and what kernels print.
};

struct Results {
  State after;  ///< Of the roots that the work may have written.
  std::map<CommandNumber, Blob> readbacks;
  std::map<CommandNumber, std::vector<Parameter>> signatures;
  std::map<CommandNumber, double> times;  ///< In seconds by the device's clock, if the context asks for them.
  std::set<Id> broken_guards;
  std::optional<Stop> stop;
  bool lacks_feature = false;  ///< That is why it stopped.
  OclgrindLog log;
  std::string output;
  double seconds = 0;

  bool stopped_as(StopKind kind) const { return stop && stop->kind == kind; }
};

/// The one way to run part of a trace on a device. A driver's first build takes several times as long as its later
/// ones, so the worker is kept from run to run until one stops; a new bench is a fresh process. A bench belongs to one
/// thread, which its worker dies with.
class Bench {
 public:
  Bench(BenchContext context, Configuration configuration, BenchOptions options = {})
      : context_(std::move(context)), configuration_(std::move(configuration)), options_(std::move(options)) {}
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  /// Runs any work from any state. It uploads only what the device does not hold already, so going on, going back and
  /// taking over another device's results are all the same thing.
  Results run(std::span<const Work> works, const State& before);
  Results run(const Work& work, const State& before) { return run({&work, 1}, before); }
  /// Runs steps that make all that they use, and leaves nothing of them. The read-backs have their bytes inside.
  Results run(std::span<const Step> steps);
  Results build(const ProgramRef& program) {
    return collect([&] { rebuilder().build(program); });
  }
  /// Frees what the work releases, without running the rest of it.
  void release(std::span<const Work> works);
  /// The next run uploads everything.
  void forget_contents() { holds_.clear(); }
  Bench& with_timeout(double seconds) {
    context_.timeout = seconds;
    return *this;
  }
  const Configuration& configuration() const { return configuration_; }

 private:
  void start();
  void restart();
  void send(Step step);
  Rebuilder& rebuilder();
  void make_allocations(std::span<const Work> works);
  void prepare(const MemoryRef& root, const State& before);
  void upload_changes(const MemoryRef& root, const Blob& content, const std::optional<Blob>& held);
  void send_renumbered(std::span<const Step> steps, std::set<Id>& live);
  Results collect(const std::function<void()>& send_all);

  BenchContext context_;
  Configuration configuration_;
  BenchOptions options_;
  Remarks remarks_;
  std::set<std::string> dropped_;
  Edit fit_;
  std::unique_ptr<Session> session_;
  std::optional<Rebuilder> rebuilder_;
  std::map<Id, std::optional<Blob>> holds_;
  Results arrived_;
  Blob last_source_;  ///< A build follows the program that it is for.
  /// A worker takes no number twice, so each list of steps is numbered on from the last.
  CommandNumber last_number_ = 0;
  std::set<Id> contexts_;
  uint64_t lists_run_ = 0;
};

/// The state after the work, without the memory that it releases.
void advance(State& state, const Results& results, std::span<const Work> works);

}  // namespace clr
