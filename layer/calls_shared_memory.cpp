// Allocating, freeing and migrating SVM and cl_intel_unified_shared_memory.

#include "layer/calls.hpp"
#include "layer/destinations.hpp"
#include "layer/device_work.hpp"

namespace clr::layer {
namespace {

auto usm_copy_function(const Context& context) {
  auto* platform =
      query_value<cl_platform_id>(query_of(next.clGetDeviceInfo, context.devices.front()), CL_DEVICE_PLATFORM);
  return reinterpret_cast<clEnqueueMemcpyINTEL_fn>(
      next.clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueMemcpyINTEL"));
}

/// Without concurrent access, a driver moves the whole allocation to whichever side touches it.
HostWatch::Kind kind_of_watch(const Memory& memory) {
  const auto* context = static_cast<const Context*>(memory.owner.get());
  if (memory.allocation != AllocationKind::usm_shared || context == nullptr) return HostWatch::Kind::fine_grained;
  const auto is_concurrent = [](cl_device_id device) {
    const auto capabilities = query_value<cl_device_unified_shared_memory_capabilities_intel>(
        query_of(next.clGetDeviceInfo, device), CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
    return (capabilities & CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL) != 0;
  };
  return std::ranges::all_of(context->devices, is_concurrent) ? HostWatch::Kind::fine_grained
                                                              : HostWatch::Kind::migrating;
}

void start_watch(Memory& memory) {
  memory.watch = std::make_shared<HostWatch>(memory.id, HostRegion(memory.handle, memory.size), kind_of_watch(memory));
}

void* flag_properties(void* pointer, const cl_mem_properties_intel* properties) {
  if (pointer == nullptr) return nullptr;
  bool has_unknown = false;
  for (const auto& [key, value] : property_pairs(properties)) {
    const bool is_hint = key == CL_MEM_ALLOC_FLAGS_INTEL || key == CL_MEM_ALLOC_BUFFER_LOCATION_INTEL;
    has_unknown |= !is_hint;
    if (is_hint && value != 0)
      note(NoteKind::warning, "a USM allocation has properties that say where to place it, which a replay leaves out");
  }
  if (has_unknown) flag_call({id_of(locate(pointer).memory)});
  return pointer;
}

void* record_allocation(void* pointer, cl_context context_handle, AllocationKind kind, uint64_t flags, size_t size,
                        cl_uint alignment) {
  if (pointer == nullptr) return nullptr;
  const auto context = find<Context>(context_handle);
  auto memory = std::make_shared<Memory>();
  memory->id = new_id();
  memory->handle = pointer;
  memory->owner = context;
  memory->flags = flags;
  memory->size = size;
  memory->allocation = kind;
  if (kind == AllocationKind::svm) {
    memory->copy_function = next.clEnqueueSVMMemcpy;
    memory->fine_grained = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  } else {
    if (context && !context->devices.empty()) memory->copy_function = usm_copy_function(*context);
    memory->fine_grained = kind != AllocationKind::usm_device;
  }
  emit(Allocate{memory->id, id_of(context), kind, flags, size, alignment, reinterpret_cast<uintptr_t>(pointer)});
  if ((flags & CL_MEM_SVM_ATOMICS) != 0) {
    note(NoteKind::warning,
         "an SVM allocation allows atomics: what the host stores there while a kernel runs is not recorded");
  }
  try {
    if (memory->fine_grained) start_watch(*memory);
  } catch (const std::bad_alloc&) {
    stop_recording("there is no memory for a copy of a fine-grained allocation");
  }
  add_allocation(memory);
  return pointer;
}

/// Buffers made on the allocation may keep its record alive, but not its bytes.
MemoryRef retire_allocation(void* pointer) {
  MemoryRef memory = remove_allocation(pointer);
  if (memory) invalidate_destinations({pointer, memory->size});
  if (memory && memory->watch) memory->watch->retire();
  return memory;
}

void* svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* pointer = next.clSVMAlloc(context, flags, size, alignment);
  if (pointer == nullptr) Call::current()->finish(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return record_allocation(pointer, context, AllocationKind::svm, flags, size, alignment);
}

void svm_free(cl_context context, void* pointer) {
  retire_allocation(pointer);
  next.clSVMFree(context, pointer);
}

void* host_alloc(clHostMemAllocINTEL_fn real, cl_context context, const cl_mem_properties_intel* properties,
                 size_t size, cl_uint alignment, cl_int* status) {
  void* pointer = real(context, properties, size, alignment, status);
  return flag_properties(record_allocation(pointer, context, AllocationKind::usm_host, 0, size, alignment), properties);
}

template <AllocationKind kind>
void* device_alloc(clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                   const cl_mem_properties_intel* properties, size_t size, cl_uint alignment, cl_int* status) {
  void* pointer = real(context, device, properties, size, alignment, status);
  return flag_properties(record_allocation(pointer, context, kind, 0, size, alignment), properties);
}

cl_int usm_free(clMemFreeINTEL_fn real, cl_context context, void* pointer) {
  // The Release is recorded on the way out, since the blocking free waits for commands that other threads may hold
  // back.
  const MemoryRef memory = retire_allocation(pointer);
  const cl_int status = real(context, pointer);
  poll_pending();
  return status;
}

using FreeFunction = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

struct FreeCallback {
  FreeFunction function;
  void* data;
};

void CL_CALLBACK run_free_callback(cl_command_queue queue, cl_uint count, void** pointers, void* registered) {
  const std::unique_ptr<FreeCallback> owned(static_cast<FreeCallback*>(registered));
  const InCallback callback;
  or_stop(poll_pending);
  owned->function(queue, count, pointers, owned->data);
}

cl_int enqueue_free(cl_command_queue queue, cl_uint pointer_count, void** pointers, FreeFunction function, void* data,
                    cl_uint count, const cl_event* list, cl_event* event) {
  const EnqueueArgs enqueue_args{queue, count, list, event};
  if (function != nullptr) {
    // The function's own calls free the memory, and are recorded like any others.
    auto* registered = new FreeCallback{function, data};
    const cl_int status = submit(enqueue_args, {Migrate{}, {}}, [&](const EnqueueArgs& on) {
      return next.clEnqueueSVMFree(queue, pointer_count, pointers, run_free_callback, registered, on.count, on.list,
                                   on.event);
    });
    if (status != CL_SUCCESS) delete registered;
    return status;
  }
  EnqueueFree command;
  std::vector<MemoryRef> freed;
  for (cl_uint index = 0; pointers != nullptr && index < pointer_count; ++index) {
    if (MemoryRef memory = retire_allocation(pointers[index])) {
      command.memories.push_back(memory->id);
      freed.push_back(std::move(memory));
    }
  }
  const cl_int status = submit(enqueue_args, {std::move(command), {}}, [&](const EnqueueArgs& on) {
    return next.clEnqueueSVMFree(queue, pointer_count, pointers, nullptr, data, on.count, on.list, on.event);
  });
  if (status != CL_SUCCESS) {
    for (const MemoryRef& memory : freed) {
      if (memory->watch) start_watch(*memory);
      add_allocation(memory);
    }
  }
  return status;
}

/// Moving an allocation, or advice about it, changes no result: only the ordering is kept.
template <class... Middle>
struct Hint {
  static cl_int record(cl_int (*real)(cl_command_queue, Middle..., cl_uint, const cl_event*, cl_event*),
                       cl_command_queue queue, Middle... middle, cl_uint count, const cl_event* list, cl_event* event) {
    return submit({queue, count, list, event}, {Migrate{}, {}},
                  [&](const EnqueueArgs& on) { return real(queue, middle..., on.count, on.list, on.event); });
  }
};

}  // namespace

void wrap_shared_memory_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clSVMAlloc, svm_alloc);
  CLR_WRAP(table, clSVMFree, svm_free);
  CLR_WRAP(table, clEnqueueSVMFree, enqueue_free);
  CLR_WRAP(table, clEnqueueSVMMigrateMem, Hint<cl_uint, const void**, const size_t*, cl_mem_migration_flags>::record);
  add_extension<host_alloc>(extensions, "clHostMemAllocINTEL");
  add_extension<device_alloc<AllocationKind::usm_device>>(extensions, "clDeviceMemAllocINTEL");
  add_extension<device_alloc<AllocationKind::usm_shared>>(extensions, "clSharedMemAllocINTEL");
  add_extension<usm_free>(extensions, "clMemFreeINTEL");
  add_extension<usm_free>(extensions, "clMemBlockingFreeINTEL");
  add_extension<Hint<const void*, size_t, cl_mem_migration_flags>::record>(extensions, "clEnqueueMigrateMemINTEL");
  add_extension<Hint<const void*, size_t, cl_mem_advice_intel>::record>(extensions, "clEnqueueMemAdviseINTEL");
}

}  // namespace clr::layer
