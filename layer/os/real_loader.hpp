#pragma once

// Finding the ICD loader, and other copies of this library, among the libraries of the process.

#include <optional>

namespace clr::os {

/// The ICD loader that the application would use if the layer did not stand in its place. It is never unloaded.
class RealLoader {
 public:
  /// The name that applications open it by.
  static const char* file_name();
  static std::optional<RealLoader> find();

  /// Null if this loader lacks the function.
  void* function(const char* name) const;

 private:
  explicit RealLoader(void* native_handle) : native_handle_(native_handle) {}

  void* native_handle_;
};

/// The function of that name in another copy of this library that was preloaded; null if there is none.
void* function_in_preloaded_copy(const char* name);
/// The library that holds the address stays, even if the application frees it.
void keep_loaded(const void* address);
/// Has child processes load this layer too, whatever the loader has done to OPENCL_LAYERS.
void stay_among_layers();
/// Whether OPENCL_LAYERS puts this library nearest the application. The loader may change that once it has read it.
bool is_named_as_last_layer();
bool are_in_one_library(const void* first, const void* second);
/// Whether the address is in any copy of this library.
bool is_in_recorder(const void* address);

}  // namespace clr::os
