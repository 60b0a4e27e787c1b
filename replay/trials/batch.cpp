#include "replay/trials/batch.hpp"

#include <utility>

#include "replay/instrument/protocol.hpp"
#include "trace/opencl.hpp"

namespace clr {

Roots written_roots_of(std::span<const Work> works) {
  Roots roots;
  for (const auto& [id, use] : roots_of(works)) {
    if (use.may_write) roots[id] = use.root;
  }
  return roots;
}

uint64_t packed_size_of(const MemoryInfo& root) { return root.in_root({}, root.whole()).rows.packed_size(); }

ProgramRef runtime_program(std::string_view source) {
  const std::string text = std::string(assets::protocol_h).append(source);
  return std::make_shared<const ProgramInfo>(ProgramInfo{{.content = Blob::holding(bytes_of(text))}, Build{}});
}

void Batch::add_unseen(Work launch) {
  launch.step.number = added_number();
  for (Access& access : launch.effects.accesses) access.writes = false;
  works_.push_back(std::move(launch));
}

Work& Batch::add(Command command, const std::vector<MemoryRef>& uses) {
  Work& work = works_.emplace_back(Work{{added_number(), std::move(command)}});
  for (const MemoryRef& memory : uses) work.effects.accesses.push_back({.memory = memory, .reads = true});
  return work;
}

void Batch::add_launch(KernelArguments arguments, uint64_t items, const std::vector<MemoryRef>& uses) {
  // Groups this small fit every device, and a fixed size spares a driver that compiles for each.
  constexpr uint64_t group = 32;
  add(Launch{.global = {(items + group - 1) / group * group, 0, 0}, .local = {group, 0, 0}}, uses).kernel =
      arguments.state();
}

void Batch::clear(const MemoryRef& memory, uint64_t size) {
  add(Fill{{}, {memory->id}, Shape::linear(size), Bytes(size % 16 == 0 ? 16 : 4)}, {memory});
}

CommandNumber Batch::read(const MemoryRef& root, Range bytes) {
  const MemoryRef buffer = root->image ? as_buffer(root) : root;
  return add(Read{{}, {buffer->id, {bytes.begin, 0, 0}}, Shape::linear(bytes.size())}, {buffer}).step.number;
}

MemoryRef Batch::scratch(Scratch purpose, uint64_t size, size_t index) {
  constexpr uint64_t least_size = 4096;
  MemoryRef& memory = scratch_[{purpose, index}];
  if (memory && memory->size >= size) return memory;
  if (memory) add(Release{memory->id}, {memory});
  const Id id = added_number();
  size = std::max(size, least_size);
  return memory = std::make_shared<const MemoryInfo>(
             MemoryInfo{.id = id, .root = id, .size = size, .creation = CreateBuffer{id, 0, 0, size}});
}

void Batch::save(const Roots& roots, Scratch to) {
  size_t index = 0;
  for (const auto& [id, root] : roots) {
    const MemoryRef copy = scratch(to, packed_size_of(*root), index++);
    add(Copy{{}, {id}, {copy->id}, root->whole()}, {root, copy});
  }
}

void Batch::restore(const Roots& roots) {
  size_t index = 0;
  for (const auto& [id, root] : roots) {
    const MemoryRef& backup = scratch_.at({Scratch::backup, index++});
    add(Copy{{}, {backup->id}, {id}, root->whole()}, {backup, root});
  }
}

MemoryRef Batch::as_buffer(const MemoryRef& root) {
  if (!root->image && !root->allocation && (root->flags & CL_MEM_WRITE_ONLY) == 0) return root;
  MemoryRef copy = scratch(Scratch::staging, packed_size_of(*root));
  add(Copy{{}, {root->id}, {copy->id}, root->whole()}, {root, copy});
  return copy;
}

Results Batch::send(const State& before) { return bench_.run(std::exchange(works_, {}), before); }

Bytes Batch::take_readback(Results& results, CommandNumber read) const {
  return read_blob(results.readbacks.extract(read).mapped(), pool_);
}

}  // namespace clr
