// Kernels and their arguments.

#include <cstring>

#include "layer/calls.hpp"
#include "layer/quick_arguments.hpp"
#include "layer/references.hpp"

namespace clr::layer {
namespace {

void record_kernel(cl_kernel handle, cl_program program) {
  const auto kernel = adopt<Kernel>(handle, find<Program>(program));
  const InfoQuery query = query_of(next.clGetKernelInfo, handle);
  const auto commands = record_kernel_creation(*kernel, query_text(query, CL_KERNEL_FUNCTION_NAME));
  const auto context = kernel->owner ? std::static_pointer_cast<Context>(kernel->owner->owner) : nullptr;
  // A driver older than OpenCL 1.2 has no such slot in its table.
  if (!context || context->api_version < 120) return;
  kernel->arguments.parameters =
      describe_parameters(query_value<cl_uint>(query, CL_KERNEL_NUM_ARGS),
                          [&](uint32_t index) { return query_of(next.clGetKernelArgInfo, handle, index); });
  if (kernel->arguments.parameters.empty()) return;
  for (const CommandNumber command : commands) emit(Signature{command, kernel->arguments.parameters});
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel handle = next.clCreateKernel(program, name, status);
  if (handle != nullptr) record_kernel(handle, program);
  return handle;
}

cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  cl_uint unwanted = 0;
  if (count == nullptr && kernels != nullptr) count = &unwanted;
  const cl_int status = next.clCreateKernelsInProgram(program, room, kernels, count);
  if (status == CL_SUCCESS && kernels != nullptr) {
    for (cl_uint index = 0; index < std::min(room, *count); ++index) record_kernel(kernels[index], program);
  }
  return status;
}

cl_kernel clone_kernel(cl_kernel source_handle, cl_int* status) {
  cl_kernel handle = next.clCloneKernel(source_handle, status);
  if (handle == nullptr) return nullptr;
  const auto source = find<Kernel>(source_handle);
  const auto kernel = adopt<Kernel>(handle, source ? source->owner : nullptr);
  if (source) kernel->arguments = source->arguments;
  emit(CloneKernel{kernel->id, id_of(source)});
  if (source) clone_twins(*source, *kernel);
  return handle;
}

/// Whether eight bytes are a handle or a number. The driver's word decides; without it, a match with a live handle
/// is a guess, and the bytes are kept so that a replay can overrule it.
void recognise_object(Kernel& kernel, SetArg& argument, ByteSpan& value) {
  void* handle = nullptr;
  std::memcpy(&handle, value.data(), sizeof handle);
  const std::vector<Parameter>& parameters = kernel.arguments.parameters;
  const bool described = argument.index < parameters.size();
  const bool certain = described && takes_object(parameters[argument.index]);
  // A typedef can hide a sampler from the description.
  const std::shared_ptr<Object> object = find_object(handle);
  const bool plausible = object && (object->kind == ObjectKind::sampler || object->kind == ObjectKind::queue ||
                                    (object->kind == ObjectKind::memory && (certain || !described)));
  if (handle == nullptr || (!certain && !plausible)) return;
  argument.kind = ArgKind::object;
  argument.object = plausible ? object->id : 0;
  if (certain) value = {};
  if (!plausible) note(NoteKind::gap, "a kernel argument is an object whose creation was not recorded");
  if (!plausible || object->kind != ObjectKind::memory) return;
  kernel.arguments.memories[argument.index] = std::static_pointer_cast<Memory>(object);
  kernel.has_new_memory.store(true, std::memory_order_relaxed);
}

/// The entry stays, to spare the next memory object an allocation.
void forget_memory(Kernel& kernel, cl_uint index) {
  auto& memories = kernel.arguments.memories;
  if (const auto earlier = memories.find(index); earlier != memories.end()) earlier->second.reset();
}

cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const cl_int status = next.clSetKernelArg(handle, index, size, value);
  if (status != CL_SUCCESS) return status;
  Kernel* kernel = find_kernel(handle);
  SetArg argument{kernel != nullptr ? kernel->id : 0, index};
  ByteSpan bytes;
  if (value == nullptr) {
    argument.kind = ArgKind::no_data;
    argument.amount = size;
  } else {
    bytes = {static_cast<const uint8_t*>(value), size};
  }
  if (kernel != nullptr) {
    forget_memory(*kernel, index);
    if (bytes.size() == sizeof(void*)) recognise_object(*kernel, argument, bytes);
  }
  emit_argument(argument, bytes);
  if (kernel != nullptr && !kernel->twins.empty()) {
    argument.value.assign(bytes.begin(), bytes.end());
    repeat_for_twins(*kernel, argument);
  }
  return status;
}

/// The end of an allocation is a valid pointer too, as long as nothing is read there.
Located locate_argument(const void* pointer) {
  Located located = locate(pointer);
  if (located.memory) return located;
  located = locate(static_cast<const uint8_t*>(pointer) - 1);
  ++located.offset;
  if (!located.memory)
    note(NoteKind::gap, "a kernel was given a pointer to ordinary host memory (system SVM), which cannot be recorded");
  return located;
}

cl_int set_pointer(decltype(next.clSetKernelArgSVMPointer) real, cl_kernel handle, cl_uint index, const void* pointer) {
  const cl_int status = real(handle, index, pointer);
  if (status != CL_SUCCESS) return status;
  const auto kernel = find<Kernel>(handle);
  const Located located = pointer != nullptr ? locate_argument(pointer) : Located();
  if (kernel) kernel->arguments.memories[index] = located.memory;
  const SetArg argument{id_of(kernel), index, pointer != nullptr ? ArgKind::pointer : ArgKind::null_pointer,
                        id_of(located.memory), located.offset};
  emit(argument);
  if (kernel) repeat_for_twins(*kernel, argument);
  return status;
}

cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  const cl_int status = next.clSetKernelExecInfo(handle, name, size, value);
  const auto kernel = find<Kernel>(handle);
  if (status != CL_SUCCESS || !kernel) return status;
  SetExecInfo command{kernel->id, name};
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
    auto& indirect = kernel->arguments.indirect[name];
    indirect.clear();
    for (const void* pointer : std::span(static_cast<const void* const*>(value), size / sizeof(void*))) {
      if (pointer == nullptr) continue;
      const Located located = locate_argument(pointer);
      indirect.push_back(located.memory);
      command.pointers.push_back({id_of(located.memory), located.offset});
    }
  } else {
    command.value = copy_bytes(value, size);
    const bool switched_on = size > 0 && command.value[0] != 0;
    if (switched_on && (name == CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
                        name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ||
                        name == CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL)) {
      kernel->arguments.reaches_all_usm = true;
    }
    if (switched_on && name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) {
      note(NoteKind::gap,
           "a kernel may follow pointers to ordinary host memory (system SVM), which cannot be recorded");
    }
  }
  emit(command);
  repeat_for_twins(*kernel, command);
  return status;
}

}  // namespace

void wrap_kernel_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clCreateKernel, create_kernel);
  CLR_WRAP(table, clCreateKernelsInProgram, create_all_kernels);
  CLR_WRAP(table, clCloneKernel, clone_kernel);
  CLR_WRAP(table, clRetainKernel, record_retain<ObjectKind::kernel, cl_kernel>);
  CLR_WRAP(table, clReleaseKernel, record_release<ObjectKind::kernel, cl_kernel>);
  CLR_WRAP(table, clSetKernelArg, set_argument);
  add_short_cut_for_numbers(table);
  CLR_WRAP(table, clSetKernelArgSVMPointer, set_pointer);
  CLR_WRAP(table, clSetKernelExecInfo, set_exec_info);
  add_extension<set_pointer>(extensions, "clSetKernelArgMemPointerINTEL");
}

}  // namespace clr::layer
