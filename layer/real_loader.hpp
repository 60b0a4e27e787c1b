#pragma once

namespace clr::layer {

/// The handle, for dlsym, of the ICD loader that the application would use if the layer were not preloaded.
/// It may be RTLD_NEXT. Null if there is none.
void* find_real_loader();
/// The function of that name in another copy of this library that was preloaded; null if there is none.
void* function_in_preloaded_copy(const char* name);
/// Whether the address is in any copy of this library.
bool is_in_recorder(const void* address);

}  // namespace clr::layer
