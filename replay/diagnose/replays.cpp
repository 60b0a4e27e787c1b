#include "replay/diagnose/replays.hpp"

#include "replay/os/interrupt.hpp"
#include "replay/os/stopwatch.hpp"

namespace clr {

void KeptReplay::start(void (*prepare_thread)()) {
  if (run_ || under_way_.valid()) return;
  RunOptions options = options_;
  options.shows_progress = false;
  options.heartbeat = [this] {
    if (is_abandoned_) throw Error("the replay is no longer wanted");
  };
  under_way_ = std::async(std::launch::async, [this, options, prepare_thread] {
    prepare_thread();
    return std::make_unique<Run>(trace_, Configuration{*device_}, options);
  });
}

const Run* KeptReplay::wait(double seconds) {
  start([] {});
  for (const Stopwatch stopwatch; !run_ && stopwatch.seconds() < seconds;) {
    throw_if_interrupted();
    options_.heartbeat();
    if (under_way_.wait_for(between_looks) == std::future_status::ready) run_ = under_way_.get();
  }
  return run_.get();
}

}  // namespace clr
