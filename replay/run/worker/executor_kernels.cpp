// Kernels, their arguments and their launches.

#include "replay/run/worker/executor.hpp"
#include "trace/text.hpp"

namespace clr::worker {

Executor::Kernel& Executor::make_kernel(Id id, const Owned<cl_program>& program, const std::string& name) {
  cl_kernel handle = CLR_CREATE(clCreateKernel, program.get(), name.c_str());
  const auto count = query_value<cl_uint>(query_of(api.clGetKernelInfo, handle), CL_KERNEL_NUM_ARGS);
  const auto query_for = [&](uint32_t index) { return query_of(api.clGetKernelArgInfo, handle, index); };
  return kernels_[id] = {own(handle, api.clReleaseKernel), program, name, describe_parameters(count, query_for)};
}

void Executor::run(const CreateKernel& command) {
  Kernel& kernel = make_kernel(command.id, programs_.at(command.program).handle, command.name);
  if (!kernel.parameters.empty()) return channel_.send(Signature{step_->number, kernel.parameters});
  kernel.parameters = step_->parameters;
}

// Made by hand, so that it works before OpenCL 2.1 as well.
void Executor::run(const CloneKernel& command) {
  const Kernel source = kernels_.at(command.source);
  Kernel& clone = make_kernel(command.id, source.program, source.name);
  clone.parameters = source.parameters;
  for (const auto& [index, argument] : source.arguments) set_argument(clone, argument);
  for (const auto& [name, info] : source.exec_info) set_exec_info(clone, info);
}

void Executor::set_argument(Kernel& kernel, const SetArg& argument) {
  cl_kernel handle = kernel.handle.get();
  const uint32_t index = argument.index;
  const Parameter* parameter = index < kernel.parameters.size() ? &kernel.parameters[index] : nullptr;
  const bool wants_memory = parameter != nullptr && takes_memory(*parameter);
  const auto memory = memories_.find(argument.object);
  const auto set_handle = [&](const void* object) { CLR_CALL(clSetKernelArg, handle, index, sizeof object, &object); };
  // Where the recorder only guessed that eight bytes were a handle, the parameter's type has the last word.
  const bool guessed = argument.kind == ArgKind::object && !argument.value.empty() && parameter != nullptr;
  const bool has_wide_type =
      guessed && (parameter->type == "long" || parameter->type == "ulong" || parameter->type == "double");
  const bool is_number = memory != memories_.end() ? guessed && !wants_memory : has_wide_type;

  kernel.arguments[index] = argument;
  if (argument.kind == ArgKind::value || is_number) {
    kernel.arguments[index] = {argument.kernel, index, ArgKind::value, 0, 0, argument.value};
    if (wants_memory && argument.value != Bytes(argument.value.size())) {
      throw MissingFeature(formatted("the object passed as argument {} of kernel {}, which the trace does not hold",
                                     index, kernel.name));
    }
    Bytes value = argument.value;
    relocate_upload(value, 0);
    CLR_CALL(clSetKernelArg, handle, index, value.size(), value.data());
  } else if (argument.kind == ArgKind::no_data && !wants_memory) {
    CLR_CALL(clSetKernelArg, handle, index, argument.amount, nullptr);
  } else if (argument.kind == ArgKind::pointer && memory != memories_.end()) {
    const uint8_t* pointer = memory->second.host.base + argument.amount;
    if (!memory->second.is_usm()) return CLR_CALL(clSetKernelArgSVMPointer, handle, index, pointer);
    call_extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL", handle, index, pointer);
  } else if (memory != memories_.end()) {
    set_handle(memory->second.handle.get());
  } else if (const auto sampler = samplers_.find(argument.object); sampler != samplers_.end()) {
    set_handle(sampler->second.get());
  } else if (const auto queue = queues_.find(argument.object); queue != queues_.end()) {
    set_handle(queue->second->handle.get());
  } else {
    kernel.arguments[index] = {argument.kernel, index, ArgKind::null_pointer};
    set_handle(nullptr);
  }
}

void Executor::run(const SetArg& command) { set_argument(kernels_.at(command.kernel), command); }

void Executor::set_exec_info(Kernel& kernel, const SetExecInfo& info) {
  kernel.exec_info[info.name] = info;
  std::vector<const void*> pointers;
  for (const Address& address : info.pointers) {
    if (const auto memory = memories_.find(address.memory); memory != memories_.end())
      pointers.push_back(memory->second.host.base + address.offset);
  }
  if (!pointers.empty()) {
    CLR_CALL(clSetKernelExecInfo, kernel.handle.get(), info.name, pointers.size() * sizeof(void*), pointers.data());
  } else if (!info.value.empty() &&
             (device_.api_version < 200 || api.clSetKernelExecInfo(kernel.handle.get(), info.name, info.value.size(),
                                                                   info.value.data()) != CL_SUCCESS)) {
    channel_.warn(formatted("the device does not take execution setting {:#x} of kernel {}, so it is left out",
                            info.name, kernel.name));
  }
}

void Executor::run(const SetExecInfo& command) { set_exec_info(kernels_.at(command.kernel), command); }

// A kernel's own limits are known only once it is built.
void Executor::explain_refused_launch(const Kernel& kernel, const Launch& launch) const {
  const InfoQuery query = query_of(api.clGetKernelWorkGroupInfo, kernel.handle.get(), device_.device);
  uint64_t group = 1;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) group *= launch.local[axis];
  if (const auto largest = query_value<size_t>(query, CL_KERNEL_WORK_GROUP_SIZE); largest != 0 && group > largest) {
    throw MissingFeature(
        formatted("work-groups of {} work-items: its limit for kernel {} is {}", group, kernel.name, largest));
  }
  const auto needed = query_value<cl_ulong>(query, CL_KERNEL_LOCAL_MEM_SIZE);
  if (const uint64_t has = limit_of(device_.description, CL_DEVICE_LOCAL_MEM_SIZE); needed > has)
    throw MissingFeature(formatted("bytes of local memory: {} is needed, and its limit is {}", needed, has));
  if (const std::string excess = excess_constant_memory(kernel); !excess.empty()) throw MissingFeature(excess);
}

std::string Executor::excess_constant_memory(const Kernel& kernel) const {
  for (const auto& [index, argument] : kernel.arguments) {
    if (index >= kernel.parameters.size() || kernel.parameters[index].address_space != CL_KERNEL_ARG_ADDRESS_CONSTANT)
      continue;
    const auto memory = memories_.find(argument.object);
    const uint64_t limit = limit_of(device_.description, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    if (memory != memories_.end() && memory->second.size > limit)
      return formatted("bytes in a constant buffer, for argument {} of kernel {}: {} is needed, and its limit is {}",
                       index, kernel.name, memory->second.size, limit);
  }
  return "";
}

void Executor::run(const Launch& command) {
  Kernel& kernel = kernels_.at(command.kernel);
  for (const auto& [index, argument] : kernel.arguments) {
    const Id id = argument.object;
    if (id == 0 || memories_.contains(id) || samplers_.contains(id) || queues_.contains(id)) continue;
    channel_.warn(formatted("argument {} of kernel {} was released before a launch, and is replayed as null", index,
                            kernel.name));
    set_argument(kernel, SetArg(argument));
  }
  const auto launch = [&](const Ordering& on) {
    const cl_int status = api.clEnqueueNDRangeKernel(
        on.queue, kernel.handle.get(), command.dimensions, command.offset == Size3{} ? nullptr : command.offset.data(),
        command.global.data(), command.local == Size3{} ? nullptr : command.local.data(), on.count, on.list, on.event);
    if (status != CL_SUCCESS) explain_refused_launch(kernel, command);
    require_success(status, "clEnqueueNDRangeKernel");
  };
  const QueueRef& queue = queues_.at(command.on.queue);
  if (command.on.event == 0 && command.on.wait.empty() && !step_->returned && jobs_.may_join_group(*queue)) {
    launch({queue->handle.get(), CL_FALSE, 0, nullptr, nullptr});
    return jobs_.submitted_to_group(step_->number, queue);
  }
  enqueue(command.on, [&](const Ordering& on, Job&) { launch(on); });
}

}  // namespace clr::worker
