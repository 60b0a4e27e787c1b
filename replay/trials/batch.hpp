#pragma once

#include "replay/run/bench.hpp"

namespace clr {

/// Adds arguments after those that a kernel has.
class KernelArguments {
 public:
  KernelArguments(KernelState state, uint32_t first) : state_(std::move(state)), next_(first) {}

  void add(ArgKind kind, Id object, uint64_t amount, Bytes value) {
    state_.arguments[next_] = {0, next_, kind, object, amount, std::move(value)};
    ++next_;
  }
  void add_memory(const MemoryRef& memory) { add(ArgKind::object, memory->id, 0, {}); }
  template <class Value>
  void add_value(const Value& value) {
    add(ArgKind::value, 0, 0, copy_bytes(&value, sizeof value));
  }
  std::shared_ptr<const KernelState> state() { return std::make_shared<const KernelState>(std::move(state_)); }

 private:
  KernelState state_;
  uint32_t next_;
};

/// Root memory objects, by id.
using Roots = std::map<Id, MemoryRef>;
Roots written_roots_of(std::span<const Work> works);
/// Without the padding of an image's rows.
uint64_t packed_size_of(const MemoryInfo& root);
/// One of our own programs, from the files of the device's runtime.
ProgramRef runtime_program(std::string_view source);

/// Work that is queued for one device and sent together, with scratch memory beside it. Memory can be saved and put
/// back on the device, so none of it crosses the bus.
class Batch {
 public:
  enum class Scratch : uint8_t { log, input, shadow, spare, staging, backup, aside };

  Batch(const BenchContext& context, const Configuration& configuration)
      : pool_(context.pool), bench_(context, configuration) {}

  void add(const Work& work) { works_.push_back(work); }
  /// The bench does not hear of what this writes, so that has to be restored before the batch ends.
  void add_unseen(Work launch);
  /// Likewise for a command that uses this memory.
  Work& add(Command command, const std::vector<MemoryRef>& uses);
  void add_launch(KernelArguments arguments, uint64_t items, const std::vector<MemoryRef>& uses);
  void clear(const MemoryRef& memory, uint64_t size);
  /// The number of a read-back of some of a root's packed bytes.
  CommandNumber read(const MemoryRef& root, Range bytes);

  /// A buffer of at least that size. `index` tells those of one purpose apart.
  MemoryRef scratch(Scratch purpose, uint64_t size, size_t index = 0);
  /// Each root goes to the scratch buffer that has its place among the roots for an index.
  void save(const Roots& roots, Scratch to = Scratch::backup);
  void restore(const Roots& roots);
  /// The root itself if a kernel can read it as a buffer, and otherwise a copy.
  MemoryRef as_buffer(const MemoryRef& root);

  Results send(const State& before);
  Bytes take_readback(Results& results, CommandNumber read) const;
  Bench& bench() { return bench_; }
  const Device& device() const { return bench_.configuration().target.device; }

 protected:
  CommandNumber last_number() const { return works_.back().step.number; }

 private:
  ChunkPool& pool_;
  Bench bench_;
  std::map<std::pair<Scratch, size_t>, MemoryRef> scratch_;
  std::vector<Work> works_;
};

}  // namespace clr
