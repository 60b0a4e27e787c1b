#pragma once

// Functions that an application fetches by name point straight into the driver, so each gets a wrapper.

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "layer/intercept.hpp"

namespace clr::layer {

/// Returns the wrapper for a driver's function, or null if it cannot be recorded.
using MakeWrapper = std::function<void*(void* real, cl_platform_id platform)>;
using Extensions = std::map<std::string, MakeWrapper, std::less<>>;

template <auto record, class Function = std::decay_t<decltype(record)>>
class ExtensionWrappers;

/// One wrapper for each driver's version of a function. `record` takes that version as its first argument.
template <auto record, class Result, class... Args>
class ExtensionWrappers<record, Result (*)(Result (*)(Args...), Args...)> {
 public:
  static void* make(const char* function, void* real) {
    return make(function, real, std::make_index_sequence<slots>());
  }

 private:
  static constexpr size_t slots = 8;
  static inline std::array<std::atomic<void*>, slots> reals;
  static inline std::array<std::atomic<const char*>, slots> names;

  [[gnu::noinline]] static Result forward(size_t slot, Args... args) {
    return intercept<record>(names[slot], reinterpret_cast<Result (*)(Args...)>(reals[slot].load()), args...);
  }
  template <size_t slot>
  static Result call(Args... args) {
    return forward(slot, args...);
  }
  template <size_t... slot>
  static void* make(const char* function, void* real, std::index_sequence<slot...>) {
    constexpr std::array<Result (*)(Args...), slots> calls{call<slot>...};
    for (size_t index = 0; index < slots; ++index) {
      void* held = nullptr;
      if (!reals[index].compare_exchange_strong(held, real) && held != real) continue;
      names[index] = function;
      return reinterpret_cast<void*>(calls[index]);
    }
    return nullptr;
  }
};

template <auto record>
void add_extension(Extensions& extensions, const char* function) {
  extensions[function] = [function](void* real, cl_platform_id) {
    return ExtensionWrappers<record>::make(function, real);
  };
}

/// The layer's own table. Slots that it does not wrap are null.
const cl_icd_dispatch& wrappers();

}  // namespace clr::layer
