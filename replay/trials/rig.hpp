#pragma once

#include "replay/trials/batch.hpp"
#include "replay/trials/trial.hpp"

namespace clr {

/// Runs trials on one device, with any other work between them. The memory that a trial writes is saved, hashed and put
/// back on the device.
class Rig : public Batch {
 public:
  enum class Effect : uint8_t { undone, kept };
  struct Outcome {
    Results results;
    std::vector<Sighting> sightings;  ///< One for each trial, unless the run has stopped.
  };

  using Batch::add;
  using Batch::Batch;
  using Batch::save;

  /// Before a launch's trials.
  void save(const Subject& subject) { save(subject.layout.written_roots); }
  /// These two return the index of the sighting. That of the launch as it was recorded has a digest and nothing else.
  size_t add(const Subject& subject, const Trial& trial, Effect effect = Effect::undone);
  size_t add_plain(const Subject& subject, Effect effect);
  Outcome run(const State& before);

  /// In bytes, of the device's global memory.
  uint64_t largest_shadow() { return scratch(Scratch::shadow, 0)->size; }

 private:
  struct Awaited {
    CommandNumber read = 0;
    size_t sites = 0;
    uint32_t level = clr_no_races;
    uint64_t receipts = 0;
    CommandNumber launch = 0;
  };

  void add_digest(const MemoryRef& log, const MemoryRef& root, uint32_t salt);
  void add_trial(Work launch, const Subject& subject, Effect effect);
  size_t finish(const Subject& subject, const MemoryRef& log, uint64_t size, Awaited awaited, Effect effect);

  std::vector<Awaited> awaited_;
};

}  // namespace clr
