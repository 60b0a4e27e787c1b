#include "layer/intercept.hpp"

#include <utility>

#include "trace/text.hpp"

namespace clr::layer {
namespace {

thread_local Call* threads_call = nullptr;

}  // namespace

cl_icd_dispatch next;

[[gnu::noinline]] Call*& current_call() { return threads_call; }

void Call::record_failure(cl_int status) const {
  if (command_ != 0) {
    emit(Outcome{command_, status, {}});
  } else {
    emit(FailedCall{function_, status});
  }
}

InCallback::InCallback() : interrupted_(std::exchange(threads_call, nullptr)) {}
InCallback::~InCallback() { threads_call = interrupted_; }

void flag_call(std::vector<Id> memories) {
  const char* function = Call::current()->function();
  emit(UnsupportedCall{function, std::move(memories)});
  note(NoteKind::gap, formatted("{} was passed through unrecorded, so a replay lacks its effect", function));
}

}  // namespace clr::layer
