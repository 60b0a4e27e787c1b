#include <algorithm>
#include <thread>

#include "trace/os/api_windows.hpp"
#include "trace/os/threads.hpp"

namespace clr::os {

size_t usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

void start_background_thread(const char*, std::function<void()> run) { std::thread(std::move(run)).detach(); }

bool other_threads_are_dead() {
  return function_in<BOOLEAN()>(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress")() != 0;
}

CancellationGuard::CancellationGuard() = default;
CancellationGuard::~CancellationGuard() = default;

}  // namespace clr::os
