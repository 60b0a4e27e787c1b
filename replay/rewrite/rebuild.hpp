#pragma once

#include "replay/rewrite/rewrite.hpp"
#include "replay/state/work.hpp"

namespace clr {

/// Room around each buffer, filled with one byte.
struct Guard {
  uint64_t before = 0;
  uint64_t after = 0;
  uint8_t fill = 0;
  /// The device's limits, over which the room must not push a buffer.
  uint64_t largest_buffer = UINT64_MAX;
  uint64_t largest_constant_buffer = UINT64_MAX;
};

/// Turns work back into steps, in one context and one in-order queue. Each program, kernel and memory object is made
/// when it is first needed, so any work can follow any other. Steps keep the numbers of their commands.
class Rebuilder {
 public:
  Rebuilder(Emit emit, Guard guard = {}) : emit_(std::move(emit)), guard_(guard) {}

  void perform(const Work& work);
  void build(const ProgramRef& program) { program_id(program); }
  bool has(const MemoryInfo& memory) const { return memories_.contains(memory.id); }
  /// Makes the memory if need be, with no content.
  Id memory_id(const MemoryRef& memory);
  void upload(const MemoryRef& root, const Blob& content);
  /// Part of a buffer or an allocation.
  void upload(const MemoryRef& root, uint64_t offset, const Blob& part);
  void prefill(const MemoryRef& root, const Bytes& pattern);
  /// Returns the number of the Read. `known` is what it may well return.
  CommandNumber download(const MemoryRef& root, const std::optional<Blob>& known);
  /// Reads of a root's guard zones; none if it has none.
  std::vector<CommandNumber> read_guards(const MemoryRef& root);
  void forget(const MemoryInfo& memory);

  /// The id under which the steps name their device.
  static constexpr Id device = 1;

 private:
  struct Made {
    Id id = 0;
    Id padded = 0;  ///< The larger buffer that holds it.
    Guard guard;
  };
  struct MadeKernel {
    Id id = 0;
    std::map<uint32_t, SetArg> arguments;
  };

  Enqueue queue();
  CommandNumber add(Command command, std::optional<Blob> upload = {}, CommandNumber number = 0);
  Made make_buffer(const MemoryInfo& memory, Id id, uint64_t flags);
  Id program_id(const ProgramRef& program);
  Id kernel_id(const Work& work);
  void set_arguments(const Work& work, MadeKernel& kernel);

  Emit emit_;
  Guard guard_;
  Id last_id_ = device;
  Id context_ = 0;
  Id queue_ = 0;
  std::map<Id, Made> memories_;
  std::map<Id, Id> samplers_;
  std::map<ProgramRef, Id> programs_;
  std::map<KernelKey, MadeKernel> kernels_;
};

}  // namespace clr
