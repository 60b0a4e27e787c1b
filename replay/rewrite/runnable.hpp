#pragma once

#include "replay/rewrite/rewrite.hpp"
#include "replay/survey/survey.hpp"

namespace clr {

/// Leaves only what a driver should be given: no call that failed when recorded, and none with an obstacle. An enqueued
/// command that cannot run keeps its place in the order.
Rewrite keep_runnable(const Survey& survey);

/// Fills memory that the device may read before anything has written it.
Rewrite prefill_fresh_memory(const Survey& survey, Bytes pattern);

/// Waits for each enqueued command up to `last` before the next, except where a user event holds it back.
Rewrite serialise(CommandNumber last = UINT64_MAX);

}  // namespace clr
