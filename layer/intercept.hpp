#pragma once

// What every recorded call has in common: the guard against re-entry, the recording of failures, and the way out if the
// layer itself fails. The functions that do the recording therefore deal only with success, always have somewhere to
// put an error code, and may throw.

#include <memory>
#include <tuple>

#include "layer/recorder.hpp"
#include "layer/window/control.hpp"
#include "layer/window/gate.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr::layer {

/// The next layer, or the loader.
extern cl_icd_dispatch beyond;
/// The same, for the functions that record. It notes when they pass the application's own call on.
extern cl_icd_dispatch next;
/// What `next` has in place of the functions that the layer wraps.
extern cl_icd_dispatch watched_functions;

class Call;

/// This thread's variable. Finding it costs a library call, which the compiler would repeat if this were inline.
Call*& current_call();
/// Only for when the other threads are dead.
bool another_thread_is_in_call();

/// A handle, a status, a count or an address.
template <class Value>
uintptr_t word_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<uintptr_t>(value);
  }
}

template <class... Args>
uintptr_t first_word_of(Args... args) {
  return word_of(std::get<0>(std::tuple(args..., 0)));
}

/// How far the driver has got with the application's call. The layer may call the same function for other objects.
struct Forwarding {
  enum class Stage : uint8_t { not_yet, in_driver, returned };

  void* function = nullptr;
  uintptr_t first_argument = 0;
  Stage stage = Stage::not_yet;
  uintptr_t result = 0;
};

/// The application's call that this thread is in.
class Call {
 public:
  explicit Call(const char* function, Call*& current = current_call()) : function_(function), current_(current) {
    current = this;
    if (is_gated_) begin_windowed_call();
  }
  /// For a call that writes to no trace, and so need not wait while a window opens.
  struct Ungated {};
  Call(Ungated, const char* function, Call*& current) : function_(function), current_(current), is_gated_(false) {
    current = this;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (is_gated_) leave_gate(Visitor::call);
    current_ = nullptr;
  }

  /// Null outside a call, and inside the application's callbacks.
  static Call* current() { return current_call(); }
  const char* function() const { return function_; }
  /// The call's command is in the trace, so a failure becomes its outcome.
  void recorded_as(CommandNumber command) { command_ = command; }
  /// A failure needs no further record.
  void ignore_status() { ignore_status_ = true; }
  void finish(cl_int status) const {
    if (status != CL_SUCCESS && !ignore_status_) record_failure(status);
  }

  Forwarding* forwarding = nullptr;

 private:
  void record_failure(cl_int status) const;

  const char* function_;
  Call*& current_;
  CommandNumber command_ = 0;
  bool ignore_status_ = false;
  bool is_gated_ = is_windowed;
};

/// Calls made by an application's callback are its own, even if the driver runs it inside another call.
class InCallback {
 public:
  InCallback();
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();

 private:
  Call* interrupted_;
};

/// Records the current call as one that cannot be replayed.
void flag_call(std::vector<Id> memories = {});

template <class... Args>
constexpr bool ends_with_error_code =
    std::is_same_v<std::tuple_element_t<sizeof...(Args), std::tuple<void, Args...>>, cl_int*>;

template <class Result, class... Args>
Result call_and_watch(Result (*real)(Args...), Args... args) {
  const Call* call = Call::current();
  Forwarding* own = call != nullptr ? call->forwarding : nullptr;
  if (own == nullptr || own->stage != Forwarding::Stage::not_yet || own->function != reinterpret_cast<void*>(real) ||
      own->first_argument != first_word_of(args...))
    return real(args...);
  own->stage = Forwarding::Stage::in_driver;
  if constexpr (std::is_void_v<Result>) {
    real(args...);
    own->stage = Forwarding::Stage::returned;
  } else {
    const Result result = real(args...);
    own->stage = Forwarding::Stage::returned;
    own->result = word_of(result);
    return result;
  }
}

/// Stands for the driver's function of the current call.
template <class Result, class... Args>
Result call_own_function(Args... args) {
  return call_and_watch(reinterpret_cast<Result (*)(Args...)>(Call::current()->forwarding->function), args...);
}

template <auto record, class Result, class... Args>
Result record_call(Call& call, Args... args) {
  const auto run = [&](Args... given) {
    if constexpr (std::is_invocable_v<decltype(record), Args...>) {
      return record(given...);
    } else {
      return record(&call_own_function<Result, Args...>, given...);
    }
  };
  if constexpr (std::is_same_v<Result, cl_int>) {
    const cl_int status = run(args...);
    call.finish(status);
    return status;
  } else if constexpr (ends_with_error_code<Args...>) {
    std::tuple<Args...> all(args...);
    cl_int unwanted = CL_SUCCESS;
    cl_int*& status = std::get<sizeof...(Args) - 1>(all);
    if (status == nullptr) status = &unwanted;
    Result result = std::apply(run, all);
    call.finish(*status);
    return result;
  } else {
    return run(args...);
  }
}

/// For a catch block. Stops the recording, unless the exception is the driver's or a callback's, which it throws on.
/// Returns whether the call has yet to be passed to the driver.
bool give_up_call(const char* function, const Forwarding& forwarding, const std::exception& error);

/// `record` takes the call's arguments, optionally preceded by the driver's function.
template <auto record, class Result, class... Args>
Result intercept(const char* function, Result (*real)(Args...), Args... args) {
  Forwarding forwarding{reinterpret_cast<void*>(real), first_word_of(args...)};
  try {
    // Some drivers call the public entry points from inside themselves.
    if (Call*& current = current_call(); current == nullptr && recording()) {
      Call call(function, current);
      call.forwarding = &forwarding;
      return record_call<record, Result>(call, args...);
    }
  } catch (const std::exception& error) {
    // NOLINTNEXTLINE(google-readability-casting, performance-no-int-to-ptr): it is a status, a handle or nothing.
    if (!give_up_call(function, forwarding, error)) return (Result)forwarding.result;
  }
  return real(args...);
}

template <auto slot, auto record, class Function = std::remove_reference_t<decltype(next.*slot)>>
struct Wrapper;

template <auto slot, auto record, class Result, class... Args>
struct Wrapper<slot, record, Result (*)(Args...)> {
  static inline const char* name = nullptr;
  static Result call(Args... args) { return intercept<record>(name, beyond.*slot, args...); }
  static Result watched(Args... args) { return call_and_watch(beyond.*slot, args...); }
  static void install(cl_icd_dispatch& table, const char* function) {
    name = function;
    table.*slot = call;
    watched_functions.*slot = watched;
  }
};

#define CLR_WRAP(table, function, ...) Wrapper<&cl_icd_dispatch::function, __VA_ARGS__>::install(table, #function)

/// A zero-terminated list of keys and values, without the zero.
template <class Property>
std::vector<std::pair<uint64_t, uint64_t>> property_pairs(const Property* list) {
  std::vector<std::pair<uint64_t, uint64_t>> pairs;
  for (; list != nullptr && list[0] != 0; list += 2) pairs.emplace_back(list[0], list[1]);
  return pairs;
}

}  // namespace clr::layer
