#include <algorithm>
#include <thread>

#include "trace/os/api_windows.hpp"
#include "trace/os/threads.hpp"

namespace clr::os {
namespace {

auto* const is_shutting_down = function_in<BOOLEAN()>(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");

}  // namespace

size_t usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

void start_background_thread(const char*, std::function<void()> run) { std::thread(std::move(run)).detach(); }

void use_only_idle_cores() { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_IDLE); }

bool other_threads_are_dead() { return is_shutting_down() != 0; }
bool threads_run_during_exit() { return false; }

CancellationGuard::CancellationGuard() = default;
CancellationGuard::~CancellationGuard() = default;

}  // namespace clr::os
