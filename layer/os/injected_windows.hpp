#pragma once

// Windows has no preloading. `clreplay record` has the application load this library first, which then leads the calls
// of every module to its own exports, and follows the application into its children.

#include "trace/os/api_windows.hpp"

namespace clr::os {

inline constexpr const wchar_t* loader_name = L"OpenCL.dll";

void divert_if_injected(HMODULE self);
/// What the loader exported under that name before it was diverted.
void* undiverted_function(HMODULE loader, const char* name);
bool is_recorder(HMODULE module);

}  // namespace clr::os
