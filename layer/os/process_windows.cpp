#include <atomic>

#include "layer/os/injected_windows.hpp"
#include "layer/os/process.hpp"
#include "trace/os/path.hpp"

namespace clr::os {
namespace {

std::atomic<void (*)()> exit_handler;

bool write_text(HANDLE to, std::string_view text) {
  DWORD written = 0;
  return WriteFile(to, text.data(), static_cast<DWORD>(text.size()), &written, nullptr) != 0;
}

bool append(const std::string& path, DWORD creation, std::string_view text) {
  HANDLE file = CreateFileW(long_path(path).c_str(), FILE_APPEND_DATA,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, creation, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return false;
  write_text(file, text);
  CloseHandle(file);
  return true;
}

}  // namespace

std::string executable_name() { return path_text(std::filesystem::path(module_path(nullptr)).stem()); }

// A program with windows has none, and then only a debugger can show it.
void write_to_standard_error(std::string_view text) {
  if (!write_text(GetStdHandle(STD_ERROR_HANDLE), text)) OutputDebugStringW(wide(text).c_str());
}

void append_to_file(const std::string& path, std::string_view text) { append(path, OPEN_ALWAYS, text); }
bool create_new_file(const std::string& path) { return append(path, CREATE_NEW, ""); }

Peeked peek(const void* from, std::span<uint8_t> to) {
  return ReadProcessMemory(GetCurrentProcess(), from, to.data(), to.size(), nullptr) != 0 ? Peeked::copied
                                                                                          : Peeked::gone;
}

void call_at_exit(void (*handler)()) { exit_handler = handler; }
bool call_in_copied_process(void (*)()) { return true; }

}  // namespace clr::os

// This runs under the loader's lock, so it loads no library, starts no thread and does not call OpenCL.
// NOLINTNEXTLINE(readability-identifier-naming): the system calls it by this name.
extern "C" BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void*) {
  using namespace clr::os;
  if (reason == DLL_PROCESS_ATTACH) {
    // So that it is detached only when the process exits.
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       reinterpret_cast<wchar_t*>(self), &self);
    divert_if_injected(self);
  }
  if (const auto handler = exit_handler.load(); reason == DLL_PROCESS_DETACH && handler != nullptr) handler();
  return TRUE;
}
