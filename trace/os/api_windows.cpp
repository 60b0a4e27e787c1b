#include "trace/os/api_windows.hpp"

#include "trace/text.hpp"

namespace clr::os {
namespace {

constexpr DWORD longest_path = 32768;

}  // namespace

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  const auto size = static_cast<int>(text.size());
  result.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size, nullptr, nullptr));
  return result;
}

std::wstring long_path(const std::string& path) {
  std::wstring full(longest_path, L'\0');
  full.resize(GetFullPathNameW(wide(path).c_str(), longest_path, full.data(), nullptr) % longest_path);
  if (full.size() < MAX_PATH || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string error_text(DWORD error) {
  std::wstring message(512, L'\0');
  message.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                                message.data(), static_cast<DWORD>(message.size()), nullptr));
  std::string text(trimmed(narrow(message)));
  if (text.ends_with('.')) text.pop_back();
  return text.empty() ? formatted("error {}", error) : lower_case(text.substr(0, 1)) + text.substr(1);
}

std::wstring module_path(HMODULE module) {
  std::wstring path(longest_path, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), longest_path));
  return path;
}

// The call is queued to the process's own first thread, so no other thread runs its libraries' initialisers. kernel32
// has the same address in every process of one width.
std::string load_at_start(const PROCESS_INFORMATION& process, const std::wstring& library) {
  if (BOOL is_narrow = FALSE; IsWow64Process(process.hProcess, &is_narrow) != 0 && is_narrow != 0)
    return "it is a 32-bit program, and the recorder is for 64-bit ones";
  const size_t size = (library.size() + 1) * sizeof(wchar_t);
  void* name = VirtualAllocEx(process.hProcess, nullptr, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  auto* load = function_in<std::remove_pointer_t<PAPCFUNC>>(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
  if (name == nullptr || WriteProcessMemory(process.hProcess, name, library.c_str(), size, nullptr) == 0 ||
      QueueUserAPC(load, process.hThread, reinterpret_cast<ULONG_PTR>(name)) == 0)
    return error_text();
  return {};
}

}  // namespace clr::os
