#pragma once

#include "replay/run/bench.hpp"
#include "trace/numbers.hpp"

namespace clr {

/// Runs all that the reader has before a launch, and leaves `state` as that launch finds it. Returns the launch, or
/// nothing if the reader has none in that range. Throws Error if the bench stops.
std::optional<Work> run_up_to(NumberRange launches, WorkReader& reader, Bench& bench, ChunkPool& pool, State& state,
                              const std::function<void(CommandNumber)>& on_progress);

}  // namespace clr
