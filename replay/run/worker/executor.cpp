// Contexts, queues, events and ordering.

#include "replay/run/worker/executor.hpp"

namespace clr::worker {

void Executor::run(const CreateContext& command) {
  const auto platform = reinterpret_cast<cl_context_properties>(device_.platform);
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM, platform, 0};
  cl_context handle = CLR_CREATE(clCreateContext, properties.data(), 1U, &device_.device, nullptr, nullptr);
  contexts_[command.id] = std::make_shared<Context>(Context{own(handle, api.clReleaseContext)});
}

void Executor::run(const CreateQueue& command) {
  cl_context context = contexts_.at(command.context)->handle.get();
  cl_command_queue handle = nullptr;
  if (command.from_list && (device_.api_version >= 200 || (command.properties & CL_QUEUE_ON_DEVICE) != 0)) {
    std::vector<cl_queue_properties> list(command.hints.begin(),
                                          command.hints.end() - static_cast<ptrdiff_t>(command.hints.size() % 2));
    if (command.properties != 0) list.insert(list.end(), {CL_QUEUE_PROPERTIES, command.properties});
    if (command.size != 0) list.insert(list.end(), {CL_QUEUE_SIZE, command.size});
    list.push_back(0);
    handle = CLR_CREATE(clCreateCommandQueueWithProperties, context, device_.device, list.data());
  } else {
    handle = CLR_CREATE(clCreateCommandQueue, context, device_.device, command.properties);
  }
  queues_[command.id] = std::make_shared<Queue>(Queue{
      own(handle, api.clReleaseCommandQueue), (command.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0});
}

void Executor::run(const SetDefaultQueue& command) {
  cl_command_queue queue = queues_.at(command.queue)->handle.get();
  auto* context = query_value<cl_context>(query_of(api.clGetCommandQueueInfo, queue), CL_QUEUE_CONTEXT);
  CLR_CALL(clSetDefaultDeviceCommandQueue, context, device_.device, queue);
}

void Executor::run(const CreateSampler& command) {
  samplers_[command.id] = own(CLR_CREATE(clCreateSampler, contexts_.at(command.context)->handle.get(),
                                         cl_bool{command.normalized}, command.addressing, command.filter),
                              api.clReleaseSampler);
}

void Executor::run(const Release& command) {
  if (events_.erase(command.id) > 0) return;
  if (const auto memory = memories_.find(command.id); memory != memories_.end()) {
    // Finished commands must not keep the memory, nor a read of a mapping outlive it.
    std::erase_if(mappings_, [&](const auto& entry) {
      if (entry.second.command.from.memory != command.id) return false;
      jobs_.wait({entry.second.job});
      entry.second.job->on_completion = nullptr;
      return true;
    });
    jobs_.reap();
    if (const Memory& held = memory->second; held.allocation && !held.freed) {
      // Freeing does not wait for the commands that use the memory.
      jobs_.drain();
      relocation_.remove(held.allocation->address);
      cl_context context = held.context->handle.get();
      if (held.is_usm()) call_extension<clMemFreeINTEL_fn>("clMemFreeINTEL", context, held.host.base);
      if (!held.is_usm()) api.clSVMFree(context, held.host.base);
    }
    memories_.erase(memory);
  }
  kernels_.erase(command.id);
  programs_.erase(command.id);
  samplers_.erase(command.id);
  queues_.erase(command.id);
  contexts_.erase(command.id);
}

JobRef Executor::enqueue(const Enqueue& on, const Issue& issue) {
  const QueueRef& queue = queues_.at(on.queue);
  std::vector<JobRef> waits;
  std::vector<cl_event> list;
  for (const Id id : on.wait) {
    waits.push_back(events_.at(id));
    if (waits.back()->event) list.push_back(waits.back()->event.get());
  }
  const auto* marker = step_->as<Marker>();
  JobRef job = jobs_.prepare(step_->number, queue, waits, marker != nullptr && on.wait.empty());
  job->is_launch = step_->as<Launch>() != nullptr;
  if (on.event != 0) events_[on.event] = job;
  // PoCL's blocking calls wait for the whole of an out-of-order queue, even for what a user event holds back.
  const auto is_held = [](const auto& entry) { return !entry.second->gates.empty(); };
  const bool blocking = step_->returned && job->gates.empty() && !job->aborted &&
                        (queue->in_order || std::ranges::none_of(queue->open, is_held));
  if (blocking) jobs_.approach(*job);
  cl_event event = nullptr;
  try {
    const auto count = static_cast<cl_uint>(list.size());
    issue({queue->handle.get(), blocking, count, list.empty() ? nullptr : list.data(), &event}, *job);
  } catch (const Refusal&) {
    if (!jobs_.has_aborted()) throw;
    job->done = job->aborted = true;
    return job;
  }
  job->event = own(event, api.clReleaseEvent);
  jobs_.submitted(job, marker != nullptr && marker->barrier);
  if (step_->returned) jobs_.wait({job});
  return job;
}

void Executor::run(const Marker& command) {
  enqueue(command.on, [&](const Ordering& on, Job&) {
    if (command.barrier) return CLR_CALL(clEnqueueBarrierWithWaitList, on.queue, on.count, on.list, on.event);
    CLR_CALL(clEnqueueMarkerWithWaitList, on.queue, on.count, on.list, on.event);
  });
}

void Executor::run(const Migrate& command) {
  std::vector<cl_mem> handles;
  for (const Id id : command.memories) handles.push_back(memories_.at(id).handle.get());
  const Queue& queue = *queues_.at(command.on.queue);
  enqueue(command.on, [&](const Ordering& on, Job&) {
    if (const auto count = static_cast<cl_uint>(handles.size()); count > 0) {
      return CLR_CALL(clEnqueueMigrateMemObjects, on.queue, count, handles.data(), command.flags, on.count, on.list,
                      on.event);
    }
    // A marker with an empty list would wait for all of an out-of-order queue, which this command did not.
    if (on.count > 0 || queue.in_order)
      return CLR_CALL(clEnqueueMarkerWithWaitList, on.queue, on.count, on.list, on.event);
    auto* context = query_value<cl_context>(query_of(api.clGetCommandQueueInfo, on.queue), CL_QUEUE_CONTEXT);
    const Owned<cl_event> nothing = own(CLR_CREATE(clCreateUserEvent, context), api.clReleaseEvent);
    cl_event event = nothing.get();
    CLR_CALL(clSetUserEventStatus, event, CL_COMPLETE);
    CLR_CALL(clEnqueueMarkerWithWaitList, on.queue, 1, &event, on.event);
  });
}

void Executor::run(const CreateUserEvent& command) {
  cl_event event = CLR_CREATE(clCreateUserEvent, contexts_.at(command.context)->handle.get());
  events_[command.id] = std::make_shared<Job>(Job{.event = own(event, api.clReleaseEvent), .gates = {command.id}});
}

void Executor::run(const SetUserEvent& command) {
  Job& job = *events_.at(command.event);
  CLR_CALL(clSetUserEventStatus, job.event.get(), command.status);
  job.done = true;
  job.aborted = command.status != CL_COMPLETE;
  jobs_.open_gate(command.event, !job.aborted);
}

void Executor::run(const Flush& command) {
  // Oclgrind's flush runs the queue to its end, in one call that could outlast the timeout or stop at a user event.
  if (device_.description.platform == "Oclgrind") return jobs_.finish(queues_.at(command.queue), 0);
  CLR_CALL(clFlush, queues_.at(command.queue)->handle.get());
}

void Executor::run(const Finish& command) { jobs_.finish(queues_.at(command.queue), command.overtaken); }

void Executor::run(const Wait& command) {
  std::vector<JobRef> jobs;
  jobs.reserve(command.events.size());
  for (const Id id : command.events) jobs.push_back(events_.at(id));
  jobs_.wait(jobs);
}

void Executor::run(const Await& command) { jobs_.wait_for_command(command.command); }
void Executor::run(const FailedCall&) {}
void Executor::run(const UnsupportedCall&) {}
void Executor::run(const WindowStart&) {}

}  // namespace clr::worker
