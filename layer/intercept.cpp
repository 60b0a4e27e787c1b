#include "layer/intercept.hpp"

#include <atomic>
#include <new>
#include <utility>

#include "trace/text.hpp"

namespace clr::layer {
namespace {

std::atomic<ThreadState*> newest_thread;

[[gnu::noinline]] ThreadState& add_this_thread() {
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

constinit thread_local ThreadState* this_thread = nullptr;
cl_icd_dispatch beyond;
cl_icd_dispatch next;
cl_icd_dispatch watched_functions;

[[gnu::noinline]] Call*& current_call() { return (this_thread != nullptr ? *this_thread : add_this_thread()).call; }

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
