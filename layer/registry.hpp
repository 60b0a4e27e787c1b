#pragma once

// Handles to objects. Drivers reuse addresses at once, so a creation always rebinds its handle, and the application's
// references are counted here: the driver's counts include its own.

#include "layer/objects.hpp"
#include "layer/recorder.hpp"

namespace clr::layer {

std::shared_ptr<Object> find_object(const void* handle);

template <class Kind>
std::shared_ptr<Kind> find(const void* handle) {
  std::shared_ptr<Object> object = find_object(handle);
  if (!object || object->kind != Kind::object_kind) return nullptr;
  return std::static_pointer_cast<Kind>(std::move(object));
}

std::vector<std::shared_ptr<Object>> all_objects(ObjectKind kind);
/// Those to which the application has a reference. `retain` is called on each before another thread can release it.
std::vector<std::shared_ptr<Object>> retained_objects(ObjectKind kind, void (*retain)(void* handle));

template <class Kind>
std::vector<std::shared_ptr<Kind>> all_of_kind() {
  std::vector<std::shared_ptr<Kind>> all;
  for (const auto& object : all_objects(Kind::object_kind)) all.push_back(std::static_pointer_cast<Kind>(object));
  return all;
}

/// For an object that the application has passed to the current call, and so keeps alive. They seldom take a lock.
Kernel* find_kernel(cl_kernel handle);
Queue* find_queue(cl_command_queue handle);

/// Gives the application its first reference to the object.
void bind_handle(void* handle, const std::shared_ptr<Object>& object);

/// A new object with a new id. Record its creation before letting go of it.
template <class Kind>
std::shared_ptr<Kind> adopt(void* handle, std::shared_ptr<Object> owner) {
  auto object = std::make_shared<Kind>();
  object->id = new_id();
  object->owner = std::move(owner);
  bind_handle(handle, object);
  return object;
}

void retain(const void* handle, ObjectKind kind);
/// Returns whether that was the application's last reference.
bool release(const void* handle, ObjectKind kind);

/// A byte of an SVM or USM allocation. `memory` is null for any other address.
struct Located {
  MemoryRef memory;
  uint64_t offset = 0;

  Place place() const { return {id_of(memory), {offset, 0, 0}}; }
};

void add_allocation(const MemoryRef& memory);
MemoryRef remove_allocation(const void* base);
Located locate(const void* pointer);
std::vector<MemoryRef> all_allocations();

/// Describes the device in the trace when it is first met.
Id device_id(cl_device_id device);
/// For a new sub-device, whose handle may have been another's.
void forget_device(cl_device_id device);

}  // namespace clr::layer
