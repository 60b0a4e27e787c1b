#include "layer/intercept.hpp"

#include <utility>

#include "trace/text.hpp"

namespace clr::layer {
namespace {

thread_local Call* current_call = nullptr;

}  // namespace

cl_icd_dispatch next;

Call::Call(const char* function) : function_(function) { current_call = this; }
Call::~Call() { current_call = nullptr; }
Call* Call::current() { return current_call; }

void Call::finish(cl_int status) const {
  if (status == CL_SUCCESS || ignore_status_) return;
  if (command_ != 0) {
    emit(Outcome{command_, status, {}});
  } else {
    emit(FailedCall{function_, status});
  }
}

InCallback::InCallback() : interrupted_(std::exchange(current_call, nullptr)) {}
InCallback::~InCallback() { current_call = interrupted_; }

void flag_call(std::vector<Id> memories) {
  const char* function = Call::current()->function();
  emit(UnsupportedCall{function, std::move(memories)});
  note(NoteKind::gap, formatted("{} was passed through unrecorded, so a replay lacks its effect", function));
}

}  // namespace clr::layer
