#pragma once

// The Windows API and its conversions, for the other *_windows files alone.

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <string>

namespace clr::os {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);
/// In a form that may be longer than 260 characters.
std::wstring long_path(const std::string& path);
/// In lower case at its start and without a full stop, to end a sentence of ours.
std::string error_text(DWORD error = GetLastError());
/// Null for the program itself.
std::wstring module_path(HMODULE module);

template <class Function>
Function* function_in(HMODULE module, const char* name) {
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module, name)));
}

/// Has a new process, whose thread has not run yet, load a library before its entry point. Returns why it cannot, or
/// nothing.
std::string load_at_start(const PROCESS_INFORMATION& process, const std::wstring& library);

}  // namespace clr::os
