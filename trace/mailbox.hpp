#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "trace/os/shared_page.hpp"

namespace clr {

/// How `clreplay capture` talks to the layer, in the page that the application publishes. The layer has no thread and
/// no signal handler, so it looks here at the start of each call.
struct Mailbox {
  /// Twice the number of requests so far, and one more if the last is to start.
  std::atomic<uint32_t> request;
  /// The last request that the layer has met.
  std::atomic<uint32_t> seen;
  /// The request that `answer` is about.
  std::atomic<uint32_t> answered;
  std::atomic<bool> has_failed;  ///< Recording has stopped for good, so nothing is answered any more.
  std::array<char, 4000> answer;

  static uint32_t after(uint32_t request, bool starts) { return 2 * (count_of(request) + 1) + (starts ? 1 : 0); }
  static bool asks_to_start(uint32_t request) { return request % 2 == 1; }
  static uint32_t count_of(uint32_t request) { return request / 2; }
};

static_assert(sizeof(Mailbox) <= os::shared_page_size);

}  // namespace clr
