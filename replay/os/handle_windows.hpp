#pragma once

#include "replay/os/handle.hpp"
#include "trace/os/api_windows.hpp"

namespace clr::os {

/// Only 32 bits of a handle count.
inline HANDLE handle_of(const Handle& handle) { return LongToHandle(handle.native()); }
/// Throws Error unless it is valid.
Handle created(HANDLE handle, std::string_view what);
Handle duplicate(HANDLE handle, bool is_inherited);

/// Holds the numbers of the handles that a child is passed, separated by commas.
inline constexpr const char* handles_variable = "CLREPLAY_HANDLES";

}  // namespace clr::os
