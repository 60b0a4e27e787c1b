// The commands that write to watched memory, and the results that they leave where the host can read them.

#include <utility>

#include "layer/host_watch.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/registry.hpp"
#include "layer/window/excerpt.hpp"

namespace clr::layer {
namespace {

/// A simulation waits for its device thousands of times and seldom looks, so only its first results and its last are
/// worth their cost.
class ResultBudget {
 public:
  bool spend(uint64_t bytes) {
    for (uint64_t left = left_; bytes <= left;) {
      if (left_.compare_exchange_weak(left, left - bytes)) return true;
    }
    return false;
  }

 private:
  std::atomic<uint64_t> left_{uint64_t{64} << 20};
};

/// Results that the host may never have read must not push the calls out of a flight recording.
bool has_room_for(Range range) { return options().window.keep_last == 0 || range.size() <= excerpt().room() / 4; }

}  // namespace

std::optional<Range> HostWatch::stale_part() {
  const std::lock_guard lock(mutex_);
  return kind_ == Kind::host_pointer ? host_pointer_.stale_part() : std::nullopt;
}

void HostWatch::show_by_call() {
  const std::lock_guard lock(mutex_);
  host_pointer_.show_by_call();
}

std::shared_ptr<WatchedWrite> HostWatch::begin_write(Range range, const UserEvents& user_events, WriteCause cause) {
  auto write = std::make_shared<WatchedWrite>(WatchedWrite{shared_from_this(), range, user_events, {}});
  const std::lock_guard lock(mutex_);
  if (!has_copy_) record_stores();
  write->position = writers_.insert(writers_.end(), write.get());
  host_pointer_.begin_write(range, cause);
  return write;
}

void HostWatch::end_write(const WatchedWrite& write, CommandNumber command, uint64_t order) {
  const std::lock_guard lock(mutex_);
  writers_.erase(write.position);
  scanned_at_ = 0;
  if (is_active() && command != 0 && write.range.size() > 0) {
    // A later writer of the same range will refresh it anyway.
    const bool covered =
        !writers_.empty() && !writers_.back()->user_events.any_unset() && writers_.back()->range.covers(write.range);
    if (kind_ == Kind::migrating) {
      widen(unrefreshed_, write.range);
    } else if (!covered) {
      refresh_after_write(write.range);
    }
    if (is_allocation()) {
      widen(unreported_, write.range);
      unreported_writers_[order] = std::max(unreported_writers_[order], command);
    }
  }
  if (writers_.empty()) host_pointer_.end_last_write();
  if (!is_active() || has_running_writer()) return;
  if (const auto range = std::exchange(unrefreshed_, std::nullopt)) refresh_after_write(*range);
  if (const auto range = std::exchange(unreported_, std::nullopt)) record_load(*range);
  if (const auto range = results_to_record(); range && per_process<ResultBudget>().spend(range->size()))
    record_results(*range);
}

void HostWatch::record_load(Range range) {
  // Polling can find a command complete that the application has not waited for; a replay has to.
  for (const auto& [order, command] : unreported_writers_) emit(Await{command});
  unreported_writers_.clear();
  record_stores();
  record_results(range);
}

std::optional<Range> HostWatch::results_to_record() const {
  if (kind_ != Kind::host_pointer || !is_active() || !writers_.empty() || place_.has_been_read_into())
    return std::nullopt;
  std::optional<Range> range = host_pointer_.unseen_results();
  // Part of an image need not be a box of pixels.
  if (range && is_image_) range = {0, region_.size()};
  return range && range->size() > 0 && has_room_for(*range) ? range : std::nullopt;
}

void HostWatch::record_results(Range range) {
  Blob seen = copy_->store_part(range);
  emit_payload(emit(HostLoad{id_, range}), PayloadRole::readback, std::move(seen));
  host_pointer_.forget_results();
}

void HostWatch::record_last_results() {
  const std::lock_guard lock(mutex_);
  if (const auto range = results_to_record()) record_results(*range);
}

void record_last_results() {
  if (!MemoryTrackingToken::any_held() || !recording()) return;
  for (const MemoryRef& memory : all_of_kind<Memory>()) {
    if (memory->watch) memory->watch->record_last_results();
  }
}

}  // namespace clr::layer
