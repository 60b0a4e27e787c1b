// The two ways in: as a layer of the ICD loader, and as preloaded definitions of the API. When both are set up, the
// loader initialises the layer during the first exported call, and from then on the exports only forward.

#include <cstring>

#include "layer/extensions.hpp"
#include "layer/os/real_loader.hpp"
#include "layer/output_file.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

constexpr cl_uint slot_count = sizeof(cl_icd_dispatch) / sizeof(void*);
constexpr cl_uint layer_api_version_query = 0x4240;
constexpr cl_uint layer_name_query = 0x4241;
constexpr cl_uint layer_api_version = 100;

std::atomic<bool> loaded_as_layer{false};
std::atomic<const cl_icd_dispatch*> connected{nullptr};
constinit std::optional<os::RealLoader> real_loader;
cl_icd_dispatch loader;
cl_icd_dispatch own_table;
thread_local bool initialising = false;

/// Chains the layer's table in front of `target`. Slots that the layer does not wrap lead straight there.
const cl_icd_dispatch* chain_before(const cl_icd_dispatch* target, cl_uint count) try {
  std::memcpy(&beyond, target, count * sizeof(void*));
  own_table = next = beyond;
  auto* slots = reinterpret_cast<void**>(&own_table);
  const auto* wrapped = reinterpret_cast<void* const*>(&wrappers());
  for (cl_uint slot = 0; slot < count; ++slot) {
    if (slots[slot] == nullptr || wrapped[slot] == nullptr) continue;
    slots[slot] = wrapped[slot];
    reinterpret_cast<void**>(&next)[slot] = reinterpret_cast<void**>(&watched_functions)[slot];
  }
  start_layer();
  return &own_table;
} catch (const std::exception& error) {
  stop_recording(error);
  return target;
}

/// The way through the loader and back to this layer would be a sixth of all that recording adds to clSetKernelArg. It
/// is left out if no other library lies on it.
void set_arguments_directly() {
  if (own_table.clSetKernelArg != nullptr && os::are_in_one_library(reinterpret_cast<void*>(loader.clSetKernelArg),
                                                                    reinterpret_cast<void*>(beyond.clSetKernelArg)))
    loader.clSetKernelArg = own_table.clSetKernelArg;
}

const cl_icd_dispatch* connect_exports() {
  real_loader = os::RealLoader::find();
  if (!real_loader) {
    tell_user(formatted("no OpenCL loader ({}) is installed", os::RealLoader::file_name()));
    return &loader;
  }
#define CLR_ENTRY(name, ...) loader.name = reinterpret_cast<decltype(loader.name)>(real_loader->function(#name));
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
#undef CLR_ENTRY
#undef CLR_WINDOWS_ENTRY
  const bool will_be_last_layer = !loaded_as_layer && os::is_named_as_last_layer();
  initialising = true;
  cl_uint platforms = 0;
  loader.clGetPlatformIDs(0, nullptr, &platforms);
  initialising = false;
  if (!loaded_as_layer) return chain_before(&loader, slot_count);
  if (will_be_last_layer) set_arguments_directly();
  return &loader;
}

[[gnu::noinline]] const cl_icd_dispatch& connect_once() {
  if (initialising) return loader;
  static const cl_icd_dispatch* const table = connect_exports();
  connected.store(table, std::memory_order_release);
  return *table;
}

[[gnu::always_inline]] inline const cl_icd_dispatch& first_in_chain() {
  const cl_icd_dispatch* table = connected.load(std::memory_order_acquire);
  return table != nullptr ? *table : connect_once();
}

template <class Result, class... Args>
Result forward(Result (*function)(Args...), Args... args) {
  if (function != nullptr) return function(args...);
  if constexpr (ends_with_error_code<Args...>) {
    if (cl_int* status = std::get<sizeof...(Args) - 1>(std::tuple(args...))) *status = CL_INVALID_OPERATION;
  }
  if constexpr (std::is_same_v<Result, cl_int>) {
    return CL_INVALID_OPERATION;
  } else {
    return Result();
  }
}

template <class Function>
struct Prototype;

template <class Returned, class... Args>
struct Prototype<Returned (*)(Args...)> {
  using Result = Returned;
  template <size_t index>
  using Argument = std::tuple_element_t<index, std::tuple<Args...>>;
};

cl_int answer(const void* value, size_t size, size_t room, void* into, size_t* needed) {
  if (into != nullptr && room < size) return CL_INVALID_VALUE;
  if (into != nullptr) std::memcpy(into, value, size);
  if (needed != nullptr) *needed = size;
  return CL_SUCCESS;
}

}  // namespace

#define CLR_EXPORT extern "C" [[gnu::visibility("default")]]

// CLR_LIST_n(each, name) is each(name, 0), ..., each(name, n - 1).
#define CLR_LIST_0(each, name)
#define CLR_LIST_1(each, name) each(name, 0)
#define CLR_LIST_2(each, name) CLR_LIST_1(each, name), each(name, 1)
#define CLR_LIST_3(each, name) CLR_LIST_2(each, name), each(name, 2)
#define CLR_LIST_4(each, name) CLR_LIST_3(each, name), each(name, 3)
#define CLR_LIST_5(each, name) CLR_LIST_4(each, name), each(name, 4)
#define CLR_LIST_6(each, name) CLR_LIST_5(each, name), each(name, 5)
#define CLR_LIST_7(each, name) CLR_LIST_6(each, name), each(name, 6)
#define CLR_LIST_8(each, name) CLR_LIST_7(each, name), each(name, 7)
#define CLR_LIST_9(each, name) CLR_LIST_8(each, name), each(name, 8)
#define CLR_LIST_10(each, name) CLR_LIST_9(each, name), each(name, 9)
#define CLR_LIST_11(each, name) CLR_LIST_10(each, name), each(name, 10)
#define CLR_LIST_12(each, name) CLR_LIST_11(each, name), each(name, 11)
#define CLR_LIST_13(each, name) CLR_LIST_12(each, name), each(name, 12)
#define CLR_LIST_14(each, name) CLR_LIST_13(each, name), each(name, 13)
#define CLR_PARAMETER(name, index) Prototype<decltype(cl_icd_dispatch::name)>::Argument<index> argument##index
#define CLR_ARGUMENT(name, index) argument##index
#define CLR_FORWARD(function, ...) forward(function __VA_OPT__(, ) __VA_ARGS__)

#define CLR_ENTRY(name, arity, ...)                                                                           \
  CLR_EXPORT Prototype<decltype(cl_icd_dispatch::name)>::Result name(CLR_LIST_##arity(CLR_PARAMETER, name)) { \
    return CLR_FORWARD(first_in_chain().name, CLR_LIST_##arity(CLR_ARGUMENT, name));                          \
  }
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"

/// A query from OpenCL 3.1, which is newer than the headers.
CLR_EXPORT cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                                    const size_t* offset, const size_t* global, size_t* local) {
  first_in_chain();
  void* real = real_loader ? real_loader->function("clGetKernelSuggestedLocalWorkSize") : nullptr;
  return forward(reinterpret_cast<decltype(&clGetKernelSuggestedLocalWorkSize)>(real), queue, kernel, dimensions,
                 offset, global, local);
}

/// Lets one copy of this library recognise another.
CLR_EXPORT const char* clRecordVersion() { return CLR_VERSION; }

CLR_EXPORT cl_int clGetLayerInfo(cl_uint name, size_t room, void* value, size_t* needed) {
  if (name == layer_api_version_query) return answer(&layer_api_version, sizeof layer_api_version, room, value, needed);
  if (name == layer_name_query) return answer("clrecord", sizeof "clrecord", room, value, needed);
  return CL_INVALID_VALUE;
}

CLR_EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                              const cl_icd_dispatch** table_out) {
  if (void* other = os::function_in_preloaded_copy("clInitLayer")) {
    return reinterpret_cast<decltype(&clInitLayer)>(other)(count, target, count_out, table_out);
  }
  if (target == nullptr || count_out == nullptr || table_out == nullptr) return CL_INVALID_VALUE;
  *count_out = std::min(count, slot_count);
  os::keep_loaded(target);
  or_stop(os::stay_among_layers);
  // Listed twice, perhaps as two copies, the layer must still see each call once.
  *table_out = os::is_in_recorder(reinterpret_cast<const void*>(target->clCreateBuffer))
                   ? target
                   : chain_before(target, *count_out);
  loaded_as_layer = true;
  return CL_SUCCESS;
}

CLR_EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                                            const cl_icd_dispatch** table_out, const cl_properties*) {
  return clInitLayer(count, target, count_out, table_out);
}

/// The trace is sealed at exit, and the library is never unloaded.
CLR_EXPORT cl_int clDeinitLayer() { return CL_SUCCESS; }

}  // namespace clr::layer
