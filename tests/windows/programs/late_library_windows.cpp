// A library that is loaded before the recorder, and so cleans up after the recorder has.

#include <optional>

#include "kernels/host.hpp"

namespace {

struct LateCaller {
  std::optional<sample::Host> host;
  ~LateCaller() {
    if (host) host->buffer_of(sample::noise(1 << 20));
  }
} late_caller;

}  // namespace

extern "C" const sample::Host* start_late_caller() { return &late_caller.host.emplace(); }
