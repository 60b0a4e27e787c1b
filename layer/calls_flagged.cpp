// Calls that cannot be replayed: they are passed through, and named in the trace with the memory that they were given.

#include <bit>

#include "layer/calls.hpp"
#include "layer/pending.hpp"
#include "layer/registry.hpp"

namespace clr::layer {
namespace {

void add_memory(std::vector<Id>& memories, const void* handle) {
  MemoryRef memory = find<Memory>(handle);
  if (!memory) memory = locate(handle).memory;
  if (id_of(memory) != 0) memories.push_back(memory->id);
}

/// So that the handle is not taken for a number when it becomes a kernel argument.
void remember_foreign_memory(void* handle) {
  if (handle != nullptr) bind_handle(handle, std::make_shared<Memory>());
}

template <class Result, class... Args>
Result flagged(Result (*real)(Args...), Args... args) {
  Result result = real(args...);
  if constexpr (std::is_same_v<Result, cl_int>) {
    if (result == CL_SUCCESS) flag_call();
  } else if (result != nullptr) {
    flag_call();
    if constexpr (std::is_same_v<Result, cl_mem>) remember_foreign_memory(result);
  }
  return result;
}

template <class Result, class... Args>
constexpr auto flagged_like(Result (*)(Args...)) {
  return &flagged<Result, Args...>;
}

// A function of unknown type is forwarded as one of sixteen integers. That is sound on the 64-bit ABIs, where
// the caller cleans up, for parameters and results that are integers or pointers, as all of OpenCL's are.
template <size_t>
using Word = uintptr_t;

struct Unknown {
  std::string name;
  void* real = nullptr;
};

constexpr size_t stub_count = 256;
std::array<std::atomic<const Unknown*>, stub_count> unknowns;

template <class Indices>
struct Stubs;

template <size_t... index>
struct Stubs<std::index_sequence<index...>> {
  using Function = uintptr_t (*)(Word<index>...);

  [[gnu::noinline]] static uintptr_t forward(Word<index>... words, size_t slot) {
    const Unknown& unknown = *unknowns[slot];
    const auto real = reinterpret_cast<Function>(unknown.real);
    if (Call::current() != nullptr || !recording()) return real(words...);
    const Call call(unknown.name.c_str());
    or_stop([&] {
      std::vector<Id> memories;
      for (const uintptr_t word : {words...}) add_memory(memories, std::bit_cast<void*>(word));
      flag_call(std::move(memories));
    });
    const uintptr_t result = real(words...);
    or_stop([&] {
      if (unknown.name.starts_with("clCreate") || unknown.name.starts_with("clImport")) {
        remember_foreign_memory(std::bit_cast<void*>(result));
      }
      // For all we know, it waited.
      poll_pending();
    });
    return result;
  }

  template <size_t slot>
  static uintptr_t call(Word<index>... words) {
    return forward(words..., slot);
  }

  template <size_t... slot>
  static constexpr std::array<Function, stub_count> all(std::index_sequence<slot...>) {
    return {call<slot>...};
  }
};

enum class Treatment : uint8_t { recorded, query, flagged };

template <Treatment treatment, auto slot>
void wrap_if_flagged(cl_icd_dispatch& table, const char* name) {
  if constexpr (treatment == Treatment::flagged) {
    Wrapper<slot, flagged_like(std::remove_reference_t<decltype(table.*slot)>{})>::install(table, name);
  }
}

}  // namespace

void* flagging_stub(const std::string& name, void* real) {
  static constexpr auto stubs = Stubs<std::make_index_sequence<16>>::all(std::make_index_sequence<stub_count>());
  auto wanted = std::make_unique<const Unknown>(Unknown{name, real});
  for (size_t slot = 0; slot < stub_count; ++slot) {
    const Unknown* held = nullptr;
    if (unknowns[slot].compare_exchange_strong(held, wanted.get())) held = wanted.release();
    if (held->real == real && held->name == name) return reinterpret_cast<void*>(stubs[slot]);
  }
  return nullptr;
}

void wrap_flagged_calls(cl_icd_dispatch& table) {
#define CLR_ENTRY(name, arity, version, treatment) \
  wrap_if_flagged<Treatment::treatment, &cl_icd_dispatch::name>(table, #name);
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
#undef CLR_ENTRY
#undef CLR_WINDOWS_ENTRY
}

}  // namespace clr::layer
