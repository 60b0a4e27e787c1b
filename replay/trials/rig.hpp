#pragma once

#include "replay/trials/trial.hpp"

namespace clr {

/// Runs trials on one device. They are queued, with any other work between them, and sent together. The memory that a
/// trial writes is saved, hashed and put back on the device, so none of it crosses the bus.
class Rig {
 public:
  enum class Effect : uint8_t { undone, kept };
  struct Outcome {
    Results results;
    std::vector<Sighting> sightings;  ///< One for each trial, unless the run has stopped.
  };

  Rig(const BenchContext& context, const Configuration& configuration)
      : pool_(context.pool), bench_(context, configuration) {}

  /// Before a launch's trials.
  void save(const Subject& subject);
  /// These two return the index of the sighting. That of the launch as it was recorded has a digest and nothing else.
  size_t add(const Subject& subject, const Trial& trial, Effect effect = Effect::undone);
  size_t add_plain(const Subject& subject, Effect effect);
  void add(const Work& work) { works_.push_back(work); }
  Outcome run(const State& before);

  /// In bytes, of the device's global memory.
  uint64_t largest_shadow() const { return scratch_.at({Purpose::shadow, 0})->size; }
  Bench& bench() { return bench_; }
  const Device& device() const { return bench_.configuration().target.device; }

 private:
  enum class Purpose : uint8_t { log, input, shadow, spare, staging, backup };
  struct Awaited {
    CommandNumber read = 0;
    size_t sites = 0;
    uint32_t level = clr_no_races;
    uint64_t receipts = 0;
    CommandNumber launch = 0;
  };

  /// A buffer of at least that size. `index` tells backups apart.
  MemoryRef scratch(Purpose purpose, uint64_t size, size_t index = 0);
  Work& add(Command command, const std::vector<MemoryRef>& uses);
  void clear(const MemoryRef& memory, uint64_t size);
  void add_digest(const MemoryRef& log, const MemoryRef& root, uint32_t salt);
  void add_launch(Work launch, const Subject& subject, Effect effect);
  size_t finish(const Subject& subject, const MemoryRef& log, uint64_t size, Awaited awaited, Effect effect);

  ChunkPool& pool_;
  Bench bench_;
  std::map<std::pair<Purpose, size_t>, MemoryRef> scratch_;
  std::vector<Work> works_;
  std::vector<Awaited> awaited_;
};

}  // namespace clr
