// Contexts, sub-devices, queues and samplers.

#include "layer/calls.hpp"
#include "layer/host_pointer_state.hpp"
#include "layer/pending.hpp"
#include "layer/references.hpp"
#include "layer/shadow.hpp"
#include "layer/window/settling.hpp"

namespace clr::layer {
namespace {

using ContextNotify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

/// Kept for good: nothing tells when the driver has finished with a context's callback.
struct ContextCallback {
  ContextNotify notify;
  void* data;
  ContextCallback* older = nullptr;
};

void CL_CALLBACK run_context_callback(const char* message, const void* details, size_t size, void* registered) {
  const InCallback callback;
  const auto& original = *static_cast<ContextCallback*>(registered);
  original.notify(message, details, size, original.data);
}

void wrap_context_callback(ContextNotify& notify, void*& data) {
  static std::atomic<ContextCallback*> newest;
  if (notify == nullptr) return;
  auto* registered = new ContextCallback{notify, data};
  registered->older = newest.exchange(registered);
  notify = run_context_callback;
  data = registered;
}

clGetMemAllocInfoINTEL_fn allocation_query_of(cl_device_id device) {
  const InfoQuery query = query_of(next.clGetDeviceInfo, device);
  if (!has_extension({.extensions = query_text(query, CL_DEVICE_EXTENSIONS)}, "cl_intel_unified_shared_memory"))
    return nullptr;
  return reinterpret_cast<clGetMemAllocInfoINTEL_fn>(next.clGetExtensionFunctionAddressForPlatform(
      query_value<cl_platform_id>(query, CL_DEVICE_PLATFORM), "clGetMemAllocInfoINTEL"));
}

cl_context record_context(cl_context handle) {
  if (handle == nullptr) return nullptr;
  const auto context = adopt<Context>(handle, nullptr);
  size_t size = 0;
  next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, nullptr, &size);
  context->devices.resize(size / sizeof(void*));
  next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, context->devices.data(), nullptr);
  CreateContext command{context->id, {}};
  for (cl_device_id device : context->devices) {
    command.devices.push_back(device_id(device));
    const auto type = query_value<cl_device_type>(query_of(next.clGetDeviceInfo, device), CL_DEVICE_TYPE);
    // Other devices write to the host's memory past its page tables.
    if ((type & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) != CL_DEVICE_TYPE_CPU) Shadow::distrust_pages();
    if ((type & CL_DEVICE_TYPE_CPU) != 0 ||
        query_value<cl_bool>(query_of(next.clGetDeviceInfo, device), CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
      has_unified_memory = true;
    }
    if (context->allocation_query == nullptr) context->allocation_query = allocation_query_of(device);
    context->api_version =
        api_version({.version = query_text(query_of(next.clGetDeviceInfo, device), CL_DEVICE_VERSION)});
  }
  emit(command);
  return handle;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          ContextNotify notify, void* data, cl_int* status) {
  wrap_context_callback(notify, data);
  return record_context(next.clCreateContext(properties, count, devices, notify, data, status));
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type, ContextNotify notify,
                                    void* data, cl_int* status) {
  wrap_context_callback(notify, data);
  return record_context(next.clCreateContextFromType(properties, type, notify, data, status));
}

/// A sub-device is described when a context first uses it, like any device.
template <class Property>
cl_int create_sub_devices(cl_int (*real)(cl_device_id, const Property*, cl_uint, cl_device_id*, cl_uint*),
                          cl_device_id device, const Property* properties, cl_uint room, cl_device_id* made,
                          cl_uint* count) {
  const cl_int status = real(device, properties, room, made, count);
  if (status != CL_SUCCESS || made == nullptr) return status;
  cl_uint total = 0;
  real(device, properties, 0, nullptr, &total);
  for (cl_uint index = 0; index < std::min(room, total); ++index) forget_device(made[index]);
  return status;
}

cl_command_queue record_queue(cl_command_queue handle, cl_context context, cl_device_id device, CreateQueue command) {
  if (handle == nullptr) return nullptr;
  // Asking again for a context's default device queue returns the one that exists.
  if ((command.properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 && find<Queue>(handle)) {
    retain(handle, ObjectKind::queue);
    return handle;
  }
  const auto queue = adopt<Queue>(handle, find<Context>(context));
  queue->device = device;
  queue->in_order = (command.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  command.id = queue->id;
  command.context = id_of(queue->owner);
  command.device = device_id(device);
  emit(command);
  return handle;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                              cl_int* status) {
  return record_queue(next.clCreateCommandQueue(context, device, properties, status), context, device,
                      {.properties = properties});
}

cl_command_queue create_queue_from_list(decltype(next.clCreateCommandQueueWithProperties) real, cl_context context,
                                        cl_device_id device, const cl_queue_properties* list, cl_int* status) {
  cl_command_queue handle = real(context, device, list, status);
  if (handle == nullptr) return nullptr;
  CreateQueue command{.from_list = true};
  for (const auto& [key, value] : property_pairs(list)) {
    if (key == CL_QUEUE_PROPERTIES) {
      command.properties = value;
    } else if (key == CL_QUEUE_SIZE) {
      command.size = value;
    } else {
      command.hints.insert(command.hints.end(), {key, value});
    }
  }
  return record_queue(handle, context, device, std::move(command));
}

cl_int set_default_queue(cl_context context, cl_device_id device, cl_command_queue queue) {
  const cl_int status = next.clSetDefaultDeviceCommandQueue(context, device, queue);
  if (status == CL_SUCCESS) emit(SetDefaultQueue{id_of(find<Queue>(queue))});
  return status;
}

cl_int release_queue(cl_command_queue handle) {
  // Every release flushes, and the Release itself may come later, or never.
  if (const auto queue = find<Queue>(handle)) {
    if (queue->enqueued > 0) emit(Flush{queue->id});
    if (release(handle, ObjectKind::queue) && is_windowed) follow_to_end(*queue);
  }
  const cl_int status = next.clReleaseCommandQueue(handle);
  // The events that the layer holds would keep the queue and its context alive.
  poll_pending();
  return status;
}

cl_sampler record_sampler(cl_sampler handle, cl_context context, CreateSampler command) {
  if (handle == nullptr) return nullptr;
  const auto sampler = adopt<Sampler>(handle, find<Context>(context));
  command.id = sampler->id;
  command.context = id_of(sampler->owner);
  emit(command);
  return handle;
}

cl_sampler create_sampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                          cl_int* status) {
  return record_sampler(next.clCreateSampler(context, normalized, addressing, filter, status), context,
                        {.normalized = normalized != CL_FALSE, .addressing = addressing, .filter = filter});
}

cl_sampler create_sampler_from_list(cl_context context, const cl_sampler_properties* list, cl_int* status) {
  cl_sampler handle = next.clCreateSamplerWithProperties(context, list, status);
  if (handle == nullptr) return nullptr;
  CreateSampler command{.normalized = true, .addressing = CL_ADDRESS_CLAMP, .filter = CL_FILTER_NEAREST};
  for (const auto& [key, value] : property_pairs(list)) {
    if (key == CL_SAMPLER_NORMALIZED_COORDS) {
      command.normalized = value != 0;
    } else if (key == CL_SAMPLER_ADDRESSING_MODE) {
      command.addressing = static_cast<uint32_t>(value);
    } else if (key == CL_SAMPLER_FILTER_MODE) {
      command.filter = static_cast<uint32_t>(value);
    } else {
      note(NoteKind::gap, "a sampler has properties from an extension, which a replay leaves out");
    }
  }
  return record_sampler(handle, context, command);
}

}  // namespace

void wrap_context_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clCreateContext, create_context);
  CLR_WRAP(table, clCreateContextFromType, create_context_from_type);
  CLR_WRAP(table, clRetainContext, record_retain<ObjectKind::context, cl_context>);
  CLR_WRAP(table, clReleaseContext, record_release<ObjectKind::context, cl_context>);
  CLR_WRAP(table, clCreateSubDevices, create_sub_devices<cl_device_partition_property>);
  CLR_WRAP(table, clCreateSubDevicesEXT, create_sub_devices<cl_device_partition_property_ext>);
  CLR_WRAP(table, clCreateCommandQueue, create_queue);
  CLR_WRAP(table, clCreateCommandQueueWithProperties, create_queue_from_list);
  CLR_WRAP(table, clSetDefaultDeviceCommandQueue, set_default_queue);
  CLR_WRAP(table, clRetainCommandQueue, record_retain<ObjectKind::queue, cl_command_queue>);
  CLR_WRAP(table, clReleaseCommandQueue, release_queue);
  CLR_WRAP(table, clCreateSampler, create_sampler);
  CLR_WRAP(table, clCreateSamplerWithProperties, create_sampler_from_list);
  CLR_WRAP(table, clRetainSampler, record_retain<ObjectKind::sampler, cl_sampler>);
  CLR_WRAP(table, clReleaseSampler, record_release<ObjectKind::sampler, cl_sampler>);
  add_extension<create_sub_devices<cl_device_partition_property_ext>>(extensions, "clCreateSubDevicesEXT");
  add_extension<create_queue_from_list>(extensions, "clCreateCommandQueueWithPropertiesKHR");
}

}  // namespace clr::layer
