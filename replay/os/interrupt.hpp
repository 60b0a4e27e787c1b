#pragma once

// Ctrl-C becomes an exception, so that workers are stopped and scratch folders removed on the way out.

namespace clr {

/// Not a std::exception: only what has work to save catches it, and main() then ends the process all the same.
struct Interrupted {
  int signal;
};

void catch_interrupts();
void throw_if_interrupted();
/// Ends this process as the signal would have, without a core file.
[[noreturn]] void die_by_signal(int signal);

}  // namespace clr
