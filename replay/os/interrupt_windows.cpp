#include <atomic>

#include "replay/os/interrupt.hpp"
#include "trace/os/api_windows.hpp"

namespace clr {
namespace {

std::atomic<bool> received{false};

BOOL WINAPI note_interrupt(DWORD event) {
  received = true;
  // After the other events, the process is ended as soon as this returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

Interrupted Interrupted::by_ctrl_c() { return {static_cast<int>(STATUS_CONTROL_C_EXIT)}; }
Interrupted Interrupted::by_closed_output() { return {ERROR_BROKEN_PIPE}; }

void catch_interrupts() { SetConsoleCtrlHandler(note_interrupt, TRUE); }

void throw_if_interrupted() {
  if (received) throw Interrupted::by_ctrl_c();
}

void die_of(const Interrupted& interrupted) { std::_Exit(interrupted.cause); }

}  // namespace clr
