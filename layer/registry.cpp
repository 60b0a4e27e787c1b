#include "layer/registry.hpp"

#include <unordered_map>
#include <utility>

#include "layer/argument_queue.hpp"
#include "layer/destinations.hpp"
#include "layer/host_watch.hpp"
#include "layer/intercept.hpp"
#include "layer/per_process.hpp"
#include "trace/image.hpp"

namespace clr::layer {
namespace {

struct Binding {
  const Object* identity = nullptr;
  ObjectKind kind = ObjectKind::context;
  std::weak_ptr<Object> known;
  std::shared_ptr<Object> held;
  uint64_t references = 0;
};

/// Read without the lock. A kernel or a queue takes its slot if that is free when it is made, and keeps it for life.
struct HandleSlot {
  std::atomic<const void*> handle{nullptr};
  Object* object = nullptr;
};

// An object's destructor takes the lock, so whatever may be a last reference is declared before the lock is taken.
struct Handles {
  std::mutex mutex;
  std::unordered_map<const void*, Binding> bindings;
  std::array<HandleSlot, 1024> slots;

  HandleSlot& slot_of(const void* handle) {
    return slots[(reinterpret_cast<uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 40) % slots.size()];
  }
  void free_slot(const void* handle) {
    argument_queue.forget(handle);
    if (slot_of(handle).handle == handle) slot_of(handle).handle = nullptr;
  }
};

struct Allocations {
  std::mutex mutex;
  std::atomic<bool> any{false};
  std::map<uintptr_t, MemoryRef> by_base;
};

struct Devices {
  std::mutex mutex;
  std::unordered_map<cl_device_id, Id> ids;
};

template <class Kind>
Kind* find_in_slot(const void* handle) {
  const HandleSlot& slot = per_process<Handles>().slot_of(handle);
  if (handle == nullptr || slot.handle.load(std::memory_order_acquire) != handle) return find<Kind>(handle).get();
  return slot.object->kind == Kind::object_kind ? static_cast<Kind*>(slot.object) : nullptr;
}

}  // namespace

Object::~Object() {
  auto& handles = per_process<Handles>();
  {
    const std::lock_guard lock(handles.mutex);
    const auto found = handles.bindings.find(handle);
    if (found != handles.bindings.end() && found->second.identity == this) {
      handles.bindings.erase(found);
      handles.free_slot(handle);
    }
  }
  if (id != 0) emit(Release{id});
}

Memory::~Memory() {
  if (retains_parent) next.clReleaseMemObject(parent->mem());
  if (watch) {
    or_stop([&] { watch->record_last_results(); });
    watch->retire();
  }
  for (const auto& [key, mapping] : mappings) {
    if (mapping->watch) mapping->watch->retire();
    or_stop([&left = *mapping] {
      if (left.write) left.write->watch->end_write(*left.write, 0, 0);
      invalidate_destinations(left.region);
    });
  }
}

Range Memory::in_root(const Place& place, const Shape& shape, uint32_t pixel_size) const {
  if (image && parent) return whole();
  const Range bounds = footprint(as_image(), place, shape, pixel_size).bounds();
  // The driver has not checked the transfer yet.
  const uint64_t begin = std::min(bounds.begin, size);
  return {offset + begin, offset + std::clamp(bounds.end, begin, size)};
}

std::shared_ptr<Object> find_object(const void* handle) {
  auto& handles = per_process<Handles>();
  const std::lock_guard lock(handles.mutex);
  const auto found = handles.bindings.find(handle);
  return found == handles.bindings.end() ? nullptr : found->second.known.lock();
}

std::vector<std::shared_ptr<Object>> all_objects(ObjectKind kind) {
  auto& handles = per_process<Handles>();
  std::vector<std::shared_ptr<Object>> all;
  const std::lock_guard lock(handles.mutex);
  for (const auto& [handle, binding] : handles.bindings) {
    if (auto object = binding.kind == kind ? binding.known.lock() : nullptr) all.push_back(std::move(object));
  }
  return all;
}

std::vector<std::shared_ptr<Object>> retained_objects(ObjectKind kind, void (*retain)(void* handle)) {
  auto& handles = per_process<Handles>();
  std::vector<std::shared_ptr<Object>> all;
  const std::lock_guard lock(handles.mutex);
  for (const auto& [handle, binding] : handles.bindings) {
    if (binding.kind != kind || !binding.held) continue;
    retain(binding.held->handle);
    all.push_back(binding.held);
  }
  return all;
}

[[gnu::hot]] Kernel* find_kernel(cl_kernel handle) { return find_in_slot<Kernel>(handle); }
[[gnu::hot]] Queue* find_queue(cl_command_queue handle) { return find_in_slot<Queue>(handle); }

void bind_handle(void* handle, const std::shared_ptr<Object>& object) {
  object->handle = handle;
  auto& handles = per_process<Handles>();
  Binding replaced;
  const std::lock_guard lock(handles.mutex);
  replaced = std::exchange(handles.bindings[handle], {object.get(), object->kind, object, object, 1});
  handles.free_slot(handle);
  const bool wants_slot = object->kind == ObjectKind::kernel || object->kind == ObjectKind::queue;
  if (HandleSlot& slot = handles.slot_of(handle); wants_slot && slot.handle == nullptr) {
    slot.object = object.get();
    slot.handle = handle;
  }
}

void retain(const void* handle, ObjectKind kind) {
  const std::shared_ptr<Object> object = find_object(handle);
  if (!object || object->kind != kind) return;
  auto& handles = per_process<Handles>();
  const std::lock_guard lock(handles.mutex);
  Binding& binding = handles.bindings[handle];
  if (binding.references++ == 0) binding.held = object;
}

bool release(const void* handle, ObjectKind kind) {
  auto& handles = per_process<Handles>();
  std::shared_ptr<Object> last;
  const std::lock_guard lock(handles.mutex);
  const auto found = handles.bindings.find(handle);
  if (found == handles.bindings.end() || !found->second.held || found->second.held->kind != kind) return false;
  if (--found->second.references == 0) last = std::move(found->second.held);
  return last != nullptr;
}

void add_allocation(const MemoryRef& memory) {
  auto& allocations = per_process<Allocations>();
  MemoryRef replaced;
  const std::lock_guard lock(allocations.mutex);
  replaced = std::exchange(allocations.by_base[reinterpret_cast<uintptr_t>(memory->handle)], memory);
  allocations.any = true;
}

MemoryRef remove_allocation(const void* base) {
  auto& allocations = per_process<Allocations>();
  const std::lock_guard lock(allocations.mutex);
  auto node = allocations.by_base.extract(reinterpret_cast<uintptr_t>(base));
  return node ? std::move(node.mapped()) : nullptr;
}

Located locate(const void* pointer) {
  auto& allocations = per_process<Allocations>();
  if (!allocations.any) return {};
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::lock_guard lock(allocations.mutex);
  auto found = allocations.by_base.upper_bound(address);
  if (found == allocations.by_base.begin()) return {};
  --found;
  if (address - found->first >= found->second->size) return {};
  return {found->second, address - found->first};
}

std::vector<MemoryRef> all_allocations() {
  auto& allocations = per_process<Allocations>();
  std::vector<MemoryRef> all;
  const std::lock_guard lock(allocations.mutex);
  for (const auto& [base, memory] : allocations.by_base) all.push_back(memory);
  return all;
}

Id device_id(cl_device_id device) {
  auto& devices = per_process<Devices>();
  const std::lock_guard lock(devices.mutex);
  Id& id = devices.ids[device];
  if (id == 0) {
    const InfoQuery query = query_of(next.clGetDeviceInfo, device);
    auto* platform = query_value<cl_platform_id>(query, CL_DEVICE_PLATFORM);
    Device description = describe_device(query_of(next.clGetPlatformInfo, platform), query);
    id = new_id();
    description.id = id;
    emit(description);
  }
  return id;
}

void forget_device(cl_device_id device) {
  auto& devices = per_process<Devices>();
  const std::lock_guard lock(devices.mutex);
  devices.ids.erase(device);
}

}  // namespace clr::layer
