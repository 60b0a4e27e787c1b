#pragma once

#include "replay/compare/picture_shape.hpp"
#include "replay/run/run_trace.hpp"

namespace clr {

/// A probe for ShapeOptions, which runs launches of the trace to see where they store. `device` is called when one is
/// first needed. Whatever keeps the probe from an answer only leaves a buffer without its shape.
std::function<std::optional<StorePattern>(const LastWriter&)> store_probe(const OpenTrace& trace,
                                                                          std::function<Configuration()> device,
                                                                          double timeout);
/// On the device of that name or, with none, on the recorded one or the CPU.
std::function<std::optional<StorePattern>(const LastWriter&)> store_probe(const OpenTrace& trace,
                                                                          const std::string& device, double timeout);

}  // namespace clr
