#include "layer/intercept.hpp"

#include <atomic>
#include <new>
#include <utility>

#include "layer/argument_queue.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

std::atomic<ThreadState*> newest_thread;
thread_local ThreadState* this_thread = nullptr;

[[gnu::noinline]] ThreadState& add_this_thread() {
  if (argument_queue.is_own()) return *(this_thread = &argument_queue.owner());
  this_thread = new (std::nothrow) ThreadState;
  if (this_thread == nullptr) {
    // Threads may share it, since no call is entered in it any more.
    static ThreadState unrecorded;
    stop_recording("out of memory");
    return *(this_thread = &unrecorded);
  }
  this_thread->older = newest_thread.exchange(this_thread);
  return *this_thread;
}

}  // namespace

cl_icd_dispatch beyond;
cl_icd_dispatch next;
cl_icd_dispatch watched_functions;

ThreadState& this_threads_state() { return this_thread != nullptr ? *this_thread : add_this_thread(); }

[[gnu::noinline, gnu::hot]] Call*& current_call() { return this_threads_state().call; }

bool another_thread_is_in_call() {
  for (const ThreadState* each = newest_thread; each != nullptr; each = each->older) {
    if (each != this_thread && each->call != nullptr) return true;
  }
  return false;
}

void Call::record_failure(cl_int status) const {
  if (command_ != 0) {
    emit(Outcome{command_, status, {}});
  } else {
    emit(FailedCall{function_, status});
  }
}

InCallback::InCallback() : interrupted_(std::exchange(current_call(), nullptr)) {
  if (is_windowed) enter_gate(Visitor::callback);
}

InCallback::~InCallback() {
  if (is_windowed) leave_gate(Visitor::callback);
  current_call() = interrupted_;
}

bool give_up_call(const char* function, const Forwarding& forwarding, const std::exception& error) {
  if (forwarding.stage == Forwarding::Stage::in_driver) throw;
  stop_recording(error);
  // The layer asks the same questions for itself, and a second answer does no harm.
  return forwarding.stage == Forwarding::Stage::not_yet || std::string_view(function).starts_with("clGet");
}

void flag_call(std::vector<Id> memories) {
  const char* function = Call::current()->function();
  emit(UnsupportedCall{function, std::move(memories)});
  note(NoteKind::gap, formatted("{} was passed through unrecorded, so a replay lacks its effect", function));
}

}  // namespace clr::layer
