// Events, markers and waiting: the places where the host learns that commands are complete.

#include "layer/calls.hpp"
#include "layer/device_work.hpp"
#include "layer/references.hpp"

namespace clr::layer {
namespace {

cl_event create_user_event(cl_context context, cl_int* status) {
  cl_event handle = next.clCreateUserEvent(context, status);
  if (handle == nullptr) return nullptr;
  const auto event = adopt<Event>(handle, find<Context>(context));
  event->as_user_event = std::make_shared<UserEvent>();
  event->user_events.add(event->as_user_event);
  emit(CreateUserEvent{event->id, id_of(event->owner)});
  return handle;
}

cl_int set_user_event(cl_event handle, cl_int status) {
  const auto event = find<Event>(handle);
  if (event && event->as_user_event && !event->as_user_event->is_set && status <= CL_COMPLETE) {
    poll_pending();
    std::vector<std::weak_ptr<HostWatch>> watches;
    {
      const std::lock_guard lock(event->as_user_event->mutex);
      watches.swap(event->as_user_event->watches);
    }
    for (const auto& each : watches) {
      if (const auto watch = each.lock()) watch->scan();
    }
    // Recorded first: the commands that it lets go may be seen complete by another thread at once.
    Call::current()->recorded_as(emit(SetUserEvent{event->id, status}));
    sync_if_asked();
    event->as_user_event->set();
  }
  return next.clSetUserEventStatus(handle, status);
}

cl_int wait_for_events(cl_uint count, const cl_event* list) {
  const cl_int status = [&] {
    // The wait may be for a user event.
    const OutsideGate outside;
    return next.clWaitForEvents(count, list);
  }();
  if (status == CL_SUCCESS) {
    Wait wait;
    for (cl_event handle : std::span(list, count)) {
      if (const auto event = find<Event>(handle)) {
        event->mark_complete();
        wait.events.push_back(event->id);
      }
    }
    emit(std::move(wait));
  }
  poll_pending();
  return status;
}

/// Applications poll, and treat the answer as a synchronisation, whatever the specification says.
void found_complete(const std::shared_ptr<Event>& event) {
  if (event && !event->seen_complete) {
    emit(Wait{{event->id}});
    event->mark_complete();
  }
  poll_pending();
}

cl_int get_event_info(cl_event handle, cl_event_info name, size_t size, void* value, size_t* needed) {
  Call::current()->ignore_status();
  const auto event = name == CL_EVENT_REFERENCE_COUNT ? find<Event>(handle) : nullptr;
  const auto layers_reference = event ? event->pending.lock() : nullptr;
  const cl_int status = next.clGetEventInfo(handle, name, size, value, needed);
  if (status != CL_SUCCESS || value == nullptr) return status;
  if (layers_reference) --*static_cast<cl_uint*>(value);
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE)
    found_complete(find<Event>(handle));
  return status;
}

cl_int get_profiling_info(cl_event handle, cl_profiling_info name, size_t size, void* value, size_t* needed) {
  Call::current()->ignore_status();
  const cl_int status = next.clGetEventProfilingInfo(handle, name, size, value, needed);
  if (status != CL_SUCCESS) return status;
  // Some drivers answer for a command that is still running.
  const auto event = find<Event>(handle);
  cl_int state = CL_COMPLETE;
  if (event && !event->seen_complete)
    next.clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  if (state == CL_COMPLETE) found_complete(event);
  return status;
}

cl_int flush(cl_command_queue handle) {
  const cl_int status = next.clFlush(handle);
  if (const auto queue = find<Queue>(handle); queue && status == CL_SUCCESS) emit(Flush{queue->id});
  return status;
}

/// Under the lock, so that every command counted has reached the driver.
uint64_t enqueued_so_far(Queue& queue) {
  const std::lock_guard lock(queue.mutex);
  return queue.enqueued;
}

cl_int finish(cl_command_queue handle) {
  const auto queue = find<Queue>(handle);
  const uint64_t before = queue ? enqueued_so_far(*queue) : 0;
  const cl_int status = next.clFinish(handle);
  if (queue && status == CL_SUCCESS) {
    queue->completed_up_to(before);
    const std::lock_guard lock(queue->mutex);
    emit(Finish{queue->id, queue->enqueued - before});
  }
  poll_pending();
  return status;
}

enum class MarkerKind : uint8_t { marker, barrier };

template <MarkerKind kind>
cl_int marker(decltype(next.clEnqueueMarkerWithWaitList) real, cl_command_queue queue, cl_uint count,
              const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event}, {Marker{.barrier = kind == MarkerKind::barrier}, {}},
                [&](const EnqueueArgs& on) { return real(queue, on.count, on.list, on.event); });
}

cl_int old_marker(cl_command_queue queue, cl_event* event) {
  return submit({queue, 0, nullptr, event}, {Marker{}, {}},
                [&](const EnqueueArgs&) { return next.clEnqueueMarker(queue, event); });
}

cl_int old_barrier(cl_command_queue queue) {
  return submit({queue}, {Marker{.barrier = true}, {}},
                [&](const EnqueueArgs&) { return next.clEnqueueBarrier(queue); });
}

cl_int old_wait(cl_command_queue queue, cl_uint count, const cl_event* list) {
  return submit({queue, count, list}, {Marker{.barrier = true}, {}},
                [&](const EnqueueArgs&) { return next.clEnqueueWaitForEvents(queue, count, list); });
}

}  // namespace

void wrap_event_calls(cl_icd_dispatch& table) {
  CLR_WRAP(table, clCreateUserEvent, create_user_event);
  CLR_WRAP(table, clSetUserEventStatus, set_user_event);
  CLR_WRAP(table, clRetainEvent, record_retain<ObjectKind::event, cl_event>);
  CLR_WRAP(table, clReleaseEvent, record_release<ObjectKind::event, cl_event>);
  CLR_WRAP(table, clWaitForEvents, wait_for_events);
  CLR_WRAP(table, clGetEventInfo, get_event_info);
  CLR_WRAP(table, clGetEventProfilingInfo, get_profiling_info);
  CLR_WRAP(table, clFlush, flush);
  CLR_WRAP(table, clFinish, finish);
  CLR_WRAP(table, clEnqueueMarkerWithWaitList, marker<MarkerKind::marker>);
  CLR_WRAP(table, clEnqueueBarrierWithWaitList, marker<MarkerKind::barrier>);
  CLR_WRAP(table, clEnqueueMarker, old_marker);
  CLR_WRAP(table, clEnqueueBarrier, old_barrier);
  CLR_WRAP(table, clEnqueueWaitForEvents, old_wait);
}

}  // namespace clr::layer
