#pragma once

// Decides when windows open and close. That happens only at the start of a call, before it has changed anything, and in
// the application's own thread. None of these functions throws, and each needs `is_windowed`.

#include <cstdint>

namespace clr::layer {

/// Once, before any call.
void start_windows();
void begin_windowed_call();
/// Before a call that enqueues so many launches.
void before_launches(uint64_t count);
/// A launch that the driver has refused takes no number.
void after_launches(uint64_t count, bool succeeded);
/// Before a call that may add so many bytes to the trace.
void before_data(uint64_t bytes);
/// Lets `clreplay capture` know that it would wait in vain.
void give_up_windows();

}  // namespace clr::layer
