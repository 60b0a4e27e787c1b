#pragma once

// Ctrl-C becomes an exception, so that workers are stopped and scratch folders removed on the way out.

namespace clr {

/// Not a std::exception: only what has work to save catches it, and main() then ends the process all the same.
struct Interrupted {
  int cause;  ///< As in Exit::killed_by.

  static Interrupted by_ctrl_c();
  static Interrupted by_closed_output();
};

void catch_interrupts();
void throw_if_interrupted();
/// Ends this process as the interrupt would have, without a core file.
[[noreturn]] void die_of(const Interrupted& interrupted);

}  // namespace clr
