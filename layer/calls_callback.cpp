// The application's callbacks. Each may tell it that commands are complete, so the layer goes first.

#include "layer/calls.hpp"
#include "layer/pending.hpp"
#include "layer/registry.hpp"

namespace clr::layer {
namespace {

using EventFunction = void(CL_CALLBACK*)(cl_event, cl_int, void*);

struct EventCallback {
  EventFunction function;
  void* data;
  bool on_completion;
  /// Applications often release the event before it completes.
  std::shared_ptr<Event> event;
};

void CL_CALLBACK run_event_callback(cl_event handle, cl_int status, void* registered) {
  const InCallback callback;
  const std::unique_ptr<EventCallback> owned(static_cast<EventCallback*>(registered));
  // For the earlier states drivers call back with locks held, under which nothing may be asked of them.
  or_stop([&] {
    if (!owned->on_completion) return;
    if (owned->event) {
      if (status == CL_COMPLETE) {
        emit(Wait{{owned->event->id}});
        owned->event->mark_complete();
      }
      // Nor may this event be asked about, on some.
      if (const auto pending = owned->event->pending.lock())
        pending->complete(status == CL_COMPLETE ? Completion::succeeded : Completion::aborted);
    }
    poll_pending();
  });
  owned->function(handle, status, owned->data);
}

cl_int set_event_callback(cl_event event, cl_int state, EventFunction function, void* data) {
  if (function == nullptr) return next.clSetEventCallback(event, state, function, data);
  auto* callback = new EventCallback{
      .function = function, .data = data, .on_completion = state == CL_COMPLETE, .event = find<Event>(event)};
  const cl_int status = next.clSetEventCallback(event, state, run_event_callback, callback);
  if (status != CL_SUCCESS) delete callback;
  return status;
}

template <class Handle>
struct Destructor {
  using Function = void(CL_CALLBACK*)(Handle, void*);
  Function function;
  void* data;

  static void CL_CALLBACK run(Handle handle, void* registered) {
    const std::unique_ptr<Destructor> owned(static_cast<Destructor*>(registered));
    const InCallback callback;
    if constexpr (std::is_same_v<Handle, cl_mem>) or_stop(poll_pending);
    owned->function(handle, owned->data);
  }

  static cl_int set(cl_int (*real)(Handle, Function, void*), Handle handle, Function function, void* data) {
    if (function == nullptr) return real(handle, function, data);
    auto* destructor = new Destructor{function, data};
    const cl_int status = real(handle, run, destructor);
    if (status != CL_SUCCESS) delete destructor;
    return status;
  }
};

}  // namespace

void wrap_callback_calls(cl_icd_dispatch& table) {
  CLR_WRAP(table, clSetEventCallback, set_event_callback);
  CLR_WRAP(table, clSetMemObjectDestructorCallback, Destructor<cl_mem>::set);
  CLR_WRAP(table, clSetContextDestructorCallback, Destructor<cl_context>::set);
  CLR_WRAP(table, clSetProgramReleaseCallback, Destructor<cl_program>::set);
}

}  // namespace clr::layer
