// A driver sets an argument in about a hundred instructions, so each one here counts.

#include "layer/quick_arguments.hpp"

#include <utility>

#include "layer/argument_queue.hpp"
#include "layer/intercept.hpp"
#include "layer/registry.hpp"

namespace clr::layer {
namespace {

decltype(cl_icd_dispatch::clSetKernelArg) set_any_argument;
/// Stands for every call that takes the short cut. It only tells the driver's own calls from the application's.
Call* short_call;

/// Eight bytes may be a handle. The driver takes other sizes only for a parameter that holds no memory.
bool is_short_number(cl_uint index, size_t size, const void* value) {
  return value != nullptr && size != sizeof(void*) && NumberArguments::fits(index, size);
}

[[gnu::noinline]] cl_int record_refusal(cl_int status) {
  if (recording()) or_stop([&] { Call("clSetKernelArg").finish(status); });
  return status;
}

[[gnu::always_inline]] inline cl_int take_short_cut(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const cl_int status = [&] {
    const auto leave = [](ThreadState* left) { left->call = nullptr; };
    const std::unique_ptr<ThreadState, decltype(leave)> in_call(&argument_queue.owner(), leave);
    in_call->call = short_call;
    return beyond.clSetKernelArg(handle, index, size, value);
  }();
  if (status != CL_SUCCESS) [[unlikely]]
    return record_refusal(status);
  argument_queue.add_to_last_kernel(index, {static_cast<const uint8_t*>(value), size});
  return CL_SUCCESS;
}

[[gnu::noinline]] cl_int set_first_number(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const Kernel* kernel = find_kernel(handle);
  if (kernel == nullptr || !kernel->twins.empty()) return set_any_argument(handle, index, size, value);
  argument_queue.set_last_kernel(handle, kernel->id);
  return take_short_cut(handle, index, size, value);
}

[[gnu::flatten, gnu::hot]] cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const ArgumentQueue& queue = argument_queue;
  if (!is_short_number(index, size, value) || !queue.is_own() || queue.owner().call != nullptr || queue.is_full())
      [[unlikely]]
    return set_any_argument(handle, index, size, value);
  if (!queue.is_last_kernel(handle)) return set_first_number(handle, index, size, value);
  return take_short_cut(handle, index, size, value);
}

}  // namespace

void add_short_cut_for_numbers(cl_icd_dispatch& table) {
  static Call* nowhere = nullptr;
  short_call = new Call(Call::Ungated(), "clSetKernelArg", nowhere);
  set_any_argument = std::exchange(table.clSetKernelArg, set_argument);
}

}  // namespace clr::layer
