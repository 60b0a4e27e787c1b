#include "layer/window/snapshot.hpp"

#include <set>

#include "layer/host_watch.hpp"
#include "layer/intercept.hpp"
#include "layer/os/process.hpp"
#include "layer/registry.hpp"
#include "layer/window/memory_reader.hpp"
#include "trace/references.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

constexpr uint64_t from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// An allocation need not keep its context alive in the driver, as the other objects do.
std::set<const Object*> contexts_in_use() {
  std::set<const Object*> contexts;
  for (const auto& context : retained_objects(ObjectKind::context, [](void*) {})) contexts.insert(context.get());
  for (const ObjectKind kind : {ObjectKind::queue, ObjectKind::memory, ObjectKind::program}) {
    for (const auto& object : all_objects(kind)) contexts.insert(object->owner.get());
  }
  return contexts;
}

std::map<Id, MemoryRef> live_memories() {
  std::map<Id, MemoryRef> by_id;
  for (const MemoryRef& memory : all_of_kind<Memory>()) by_id[memory->id] = memory;
  const std::set<const Object*> contexts = contexts_in_use();
  for (const MemoryRef& allocation : all_allocations()) {
    if (contexts.contains(allocation->owner.get())) by_id[allocation->id] = allocation;
  }
  by_id.erase(0);
  return by_id;
}

/// Applications often free a host pointer before they release its buffer, which does no harm until someone looks.
bool has_lost_host_pointer(const Memory& memory) {
  constexpr uint64_t stride = 64U << 10;
  const uint64_t size = memory.host_pointer.addresses().size();
  for (uint64_t at = 0; size > 0 && at < size + stride; at += stride) {
    uint8_t byte = 0;
    if (os::peek(memory.host_pointer.base + std::min(at, size - 1), {&byte, 1}) == os::Peeked::gone) return true;
  }
  return false;
}

std::vector<std::shared_ptr<HostWatch>> watches_of(const std::map<Id, MemoryRef>& memories) {
  std::vector<std::shared_ptr<HostWatch>> watches;
  for (const auto& [id, memory] : memories) {
    if (has_lost_host_pointer(*memory)) continue;
    if (memory->watch) watches.push_back(memory->watch);
    for (const auto& [key, mapping] : memory->mappings) {
      if (mapping->watch) watches.push_back(mapping->watch);
    }
  }
  return watches;
}

/// Whether a kernel may have changed variables in the program's global memory.
bool may_have_changed_variables(const Program& program) {
  const auto* context = static_cast<const Context*>(program.owner.get());
  if (!program.has_run || context == nullptr || context->api_version < 200) return false;
  return std::ranges::any_of(context->devices, [&](cl_device_id device) {
    const InfoQuery query = query_of(next.clGetProgramBuildInfo, static_cast<cl_program>(program.handle), device);
    return query_value<size_t>(query, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0;
  });
}

class Snapshot {
 public:
  bool write(Ledger::Objects objects, bool is_sequel) {
    const std::vector<std::shared_ptr<HostWatch>> watches = watches_of(memories_);
    // A reader leaves a sequel's snapshot out, so the watches have to go on from what the part before it holds.
    for (const auto& watch : watches) {
      if (!is_sequel) watch->resume();
    }
    for (const Record& fact : objects.facts) excerpt().write_fact(fact);
    for (Step& step : objects.making) {
      if (const auto* context = step.as<CreateContext>()) devices_[context->id] = context->devices;
      if (auto* buffer = step.as<CreateBuffer>()) give_content(step, buffer->id, buffer->flags);
      if (auto* image = step.as<CreateImage>()) give_content(step, image->id, image->flags);
      excerpt().write_step(std::move(step));
    }
    for (const auto& [id, memory] : memories_) {
      if (memory->allocation && !memory->fine_grained) fill(*memory, memory->whole());
      if (const auto part = written_parts_.find(id); part != written_parts_.end()) fill(*memory, part->second);
    }
    for (const auto& [id, memory] : memories_) {
      for (const auto& [key, mapping] : memory->mappings) map_again(*mapping);
    }
    for (const auto& [context, queue] : queues_) {
      excerpt().write_step({0, Finish{queue}});
      excerpt().write_step({0, Release{queue}});
    }
    for (const auto& watch : watches) watch->record_copy();
    for (const Id id : objects.released) excerpt().write_step({0, Release{id}});
    return name_hidden_state();
  }

 private:
  static void name_gap(const std::string& text) { excerpt().write_fact(Note{NoteKind::gap, text}); }

  std::optional<Blob> read(Memory& memory, const Place& place, const Shape& shape) {
    if (!excerpt().is_open()) return std::nullopt;
    if (has_lost_host_pointer(memory.root())) {
      name_gap(formatted("the application has freed the host memory of memory object {}", memory.id));
      return std::nullopt;
    }
    std::optional<Blob> content = reader_.content_of(memory, place, shape);
    if (!content) name_gap(formatted("the driver refused to read memory object {} for the snapshot", memory.id));
    return content;
  }

  /// Memory that nothing has written stays so, and a kernel that reads it can still be found out.
  void give_content(Step& step, Id id, uint64_t& flags) {
    const auto found = memories_.find(id);
    if (found == memories_.end() || found->second->parent) return;
    Memory& root = *found->second;
    if ((flags & from_host) == 0) {
      const std::optional<Range> written = has_unknown_writes_ ? root.whole() : root.written.range();
      if (!written || written->size() == 0) return;
      if (!root.image && written != root.whole() && (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) == 0)
        return void(written_parts_[id] = *written);
      flags |= CL_MEM_COPY_HOST_PTR;
    }
    step.upload = read(root, {id}, root.image ? Shape{root.image->extent} : Shape::linear(root.size));
  }

  /// The application may have no queue left in the context, or only one that is out of order.
  Enqueue on_own_queue(const Memory& root) {
    const Id context = id_of(root.owner);
    const auto [entry, is_new] = queues_.try_emplace(context);
    if (is_new) {
      const std::vector<Id>& devices = devices_[context];
      entry->second = new_id();
      excerpt().write_step({0, CreateQueue{entry->second, context, devices.empty() ? 0 : devices[0]}});
    }
    return {.queue = entry->second};
  }

  void fill(Memory& root, Range range) {
    const Place place{root.id, {range.begin, 0, 0}};
    Step step(0, Write{on_own_queue(root), place, Shape::linear(range.size())});
    step.upload = read(root, place, Shape::linear(range.size()));
    excerpt().write_step(std::move(step));
  }

  /// What a writable map showed is of no account, since its unmap uploads all of it.
  void map_again(const Mapping& mapping) {
    const auto mapped = memories_.find(mapping.place.memory);
    if (mapped == memories_.end()) return;
    Memory& memory = *mapped->second;
    const uint64_t flags = mapping.writable ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ;
    Step step(0, Map{on_own_queue(memory.root()), mapping.id, mapping.place, mapping.shape, flags});
    if (!mapping.writable) step.readback = read(memory, mapping.place, mapping.shape);
    excerpt().write_step(std::move(step));
  }

  bool name_hidden_state() const {
    const auto is_used_pipe = [](const auto& entry) { return entry.second->is_pipe && entry.second->written.range(); };
    const bool has_pipes = std::ranges::any_of(memories_, is_used_pipe);
    const bool has_variables =
        std::ranges::any_of(all_of_kind<Program>(), [](const auto& each) { return may_have_changed_variables(*each); });
    if (has_pipes) name_gap("a snapshot cannot carry the packets in a pipe, so the window starts with empty pipes");
    if (has_variables) {
      name_gap("a snapshot cannot carry a program's global variables, so the window starts with their initial values");
    }
    return has_pipes || has_variables;
  }

  const std::map<Id, MemoryRef> memories_ = live_memories();
  const bool has_unknown_writes_ = excerpt().ledger().has_unsupported_calls();
  MemoryReader reader_;
  std::map<Id, Range> written_parts_;
  std::map<Id, std::vector<Id>> devices_;  ///< By context, like the next.
  std::map<Id, Id> queues_;
};

}  // namespace

std::unordered_set<Id> carried_by_snapshot(const Ledger::Objects& objects) {
  std::unordered_set<Id> carried;
  for (const Step& step : objects.making) carried.insert(object_made(step.command));
  for (const auto& [id, memory] : live_memories()) {
    for (const auto& [key, mapping] : memory->mappings) carried.insert(mapping->id);
  }
  return carried;
}

bool write_snapshot(Ledger::Objects objects, bool is_sequel) { return Snapshot().write(std::move(objects), is_sequel); }

// The next section does not wait for this one's events, so this one waits for its queues.
void prepare_for_sequel() {
  for (const auto& queue : all_of_kind<Queue>()) {
    if (queue->enqueued > 0) emit(Finish{queue->id});
  }
  for (const auto& watch : watches_of(live_memories())) watch->scan();
}

}  // namespace clr::layer
