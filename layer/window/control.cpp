#include "layer/window/control.hpp"

#include "layer/destinations.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/recorder.hpp"
#include "layer/window/excerpt.hpp"
#include "layer/window/sections.hpp"
#include "trace/mailbox.hpp"
#include "trace/os/threads.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t never = UINT64_MAX;
/// A window stays open this much longer for the results of commands that a user event holds back.
constexpr auto longest_delay_of_end = std::chrono::seconds(1);
/// After a wait in vain the application runs this many times as long before the next.
constexpr int rest_per_wait = 4;

/// The atomics are what every call looks at. The rest belongs to the thread that has paused the others.
class Control {
 public:
  Control() {
    if (wishes_.launches && wishes_.launches->first > 1) {
      next_turn_ = wishes_.launches->first;
    } else if (wishes_.launches || !wishes_.paused) {
      wants_start_ = has_wish_ = true;
      wanted_launches_ = wishes_.launches;
    }
  }

  bool has_mailbox() const { return mailbox_ != nullptr; }

  void look(uint64_t bytes) {
    // A callback's launch cannot open or close a window, so the next call outside one does.
    if (const uint64_t begun = begun_launches_; begun >= next_turn_) return steer(NumberRange{begun, begun}, bytes);
    if (has_wish_ || (mailbox_ != nullptr && mailbox_->request != mailbox_->seen) ||
        (wishes_.keep_last != 0 && (needs_new_part(bytes) || needs_warning()))) {
      steer({}, bytes);
    }
  }

  void before_launches(uint64_t count) {
    const uint64_t before = begun_launches_.fetch_add(count);
    if (before + count >= next_turn_ || has_wish_) steer(NumberRange{before + 1, before + count}, 0);
  }

  void after_launches(uint64_t count, bool succeeded) {
    if (succeeded) launches_ += count;
    if (!succeeded) begun_launches_ -= count;
  }

  void give_up() {
    if (mailbox_ != nullptr) mailbox_->has_failed = true;
  }

 private:
  bool needs_new_part(uint64_t bytes) const {
    return excerpt().has_overflowed() || sections_.is_nearly_full(bytes + bytes_awaited());
  }

  bool needs_warning() const {
    return !has_warned_ && excerpt().ledger().memory_bytes() > sections_.largest_snapshot();
  }

  [[gnu::noinline]] void steer(std::optional<NumberRange> launches, uint64_t bytes) {
    // The driver may be gone once the process has begun to exit.
    if (!is_outermost_call() || excerpt().has_been_sealed() || os::other_threads_are_dead()) return;
    const os::CancellationGuard no_cancellation;
    Pause pause;
    if (!recording()) return;
    has_wish_ = true;
    try {
      if (wishes_.keep_last != 0 && needs_warning()) warn_of_size();
      read_mailbox();
      if (launches && launches->last >= next_turn_) turn_at(*launches);
      if (wants_end_) try_to_end(pause);
      if (!wants_end_ && (wants_start_ || needs_new_part(bytes))) try_to_start(pause);
      has_wish_ = wants_start_ || wants_end_;
    } catch (const std::exception& error) {
      stop_recording(error);
    }
  }

  void warn_of_size() {
    has_warned_ = true;
    tell_user(
        formatted("warning: the application has {} of device memory, and --keep-last {} has room for a snapshot "
                  "of {}; recording will stop unless that memory compresses",
                  byte_size(excerpt().ledger().memory_bytes()), byte_size(wishes_.keep_last),
                  byte_size(sections_.largest_snapshot())));
  }

  void answer(std::string_view text) {
    if (mailbox_ == nullptr || mailbox_->answered == mailbox_->seen) return;
    mailbox_->answer[text.copy(mailbox_->answer.data(), mailbox_->answer.size() - 1)] = '\0';
    mailbox_->answered = mailbox_->seen.load();
  }

  void wish_to_end() {
    if (!wants_end_) end_by_ = Clock::now() + longest_delay_of_end;
    wants_end_ = true;
  }

  void read_mailbox() {
    if (mailbox_ == nullptr) return;
    const uint32_t request = mailbox_->request;
    const uint32_t earlier = mailbox_->seen.exchange(request);
    if (request == earlier) return;
    const bool is_open = excerpt().writer() != nullptr;
    const bool starts = Mailbox::asks_to_start(request);
    // A window is one file, so two requests in a row are a stop and a start.
    const bool stops = !starts || Mailbox::count_of(request) - Mailbox::count_of(earlier) > 1;
    if (stops && is_open) wish_to_end();
    wants_start_ = starts && (!is_open || wants_end_);
    if (is_open || !starts) wanted_launches_.reset();
    if (!wants_start_) delay_.reset();
    if (!wants_start_ && !wants_end_) answer(is_open ? "is already recording to " + trace_path() : "is not recording");
  }

  void turn_at(NumberRange launches) {
    if (!has_reached_window_ && wishes_.launches->first > 1) {
      has_reached_window_ = true;
      next_turn_ = never;
      wanted_launches_ = wishes_.launches;
      wants_start_ = excerpt().writer() == nullptr || wants_end_;
      if (!wants_start_) arrange_end(launches.first);
    } else if (launches_ + 1 >= next_turn_) {
      // Otherwise a launch of the window is still on its way, in another thread.
      next_turn_ = never;
      if (excerpt().writer() != nullptr) wish_to_end();
    }
  }

  /// A window that opens after its last launch is as long as the one that was asked for.
  void arrange_end(uint64_t first_launch) {
    const auto [first, last] = *std::exchange(wanted_launches_, std::nullopt);
    if (last != never) next_turn_ = (first_launch > last ? first_launch + (last - first) : last) + 1;
  }

  Obstacle come_to_rest(Pause& pause) {
    const Clock::time_point start = Clock::now();
    if (start < rest_until_) return Obstacle::time;
    const Obstacle obstacle = settle(pause);
    if (obstacle == Obstacle::time) rest_until_ = Clock::now() + rest_per_wait * (Clock::now() - start);
    return obstacle;
  }

  void try_to_end(Pause& pause) {
    if (come_to_rest(pause) == Obstacle::user_event && Clock::now() < end_by_)
      return answer("will stop recording once the commands that wait for a user event have run, or in a second");
    sections_.end();
    wants_end_ = false;
    if (!wants_start_)
      answer(formatted("has stopped recording to {}, after launch {}", trace_path(), launches_.load()));
  }

  void try_to_start(Pause& pause) {
    // A process that only asks about devices gets no trace.
    if (!excerpt().ledger().has_objects()) return answer("will record from its first context on");
    Obstacle obstacle = come_to_rest(pause);
    if (obstacle == Obstacle::none) obstacle = sections_.start(launches_ + 1);
    if (!wants_start_) return;
    if (obstacle != Obstacle::none) return put_off(obstacle);
    wants_start_ = false;
    const uint64_t first = launches_ + 1;
    const std::optional<Delay> delay = std::exchange(delay_, std::nullopt);
    if (const uint64_t asked = wanted_launches_ ? wanted_launches_->first
                               : delay          ? delay->launch
                                                : first;
        asked < first) {
      const char* reason = delay ? reason_for(delay->obstacle) : "no snapshot can be taken inside a callback";
      excerpt().write_fact(Note{NoteKind::warning, formatted("the window starts at launch {} and not at {}, because {}",
                                                             first, asked, reason)});
    }
    if (wanted_launches_) arrange_end(first);
    answer(formatted("is recording to {}, from launch {} on", trace_path(), first));
  }

  void put_off(Obstacle obstacle) {
    const bool is_news = !delay_;
    if (is_news) delay_ = {launches_ + 1, obstacle};
    if (!is_news && (mailbox_ == nullptr || mailbox_->answered == mailbox_->seen)) return;
    const std::string text =
        formatted("could not take a snapshot before launch {}, because {}; it will as soon as it can", delay_->launch,
                  reason_for(obstacle));
    if (is_news) tell_user("the recorder " + text);
    answer(text);
  }

  struct Delay {
    uint64_t launch;
    Obstacle obstacle;
  };

  const WindowOptions& wishes_ = options().window;
  Mailbox* const mailbox_ = static_cast<Mailbox*>(os::publish_page());
  Sections sections_{wishes_.keep_last};
  std::atomic<uint64_t> begun_launches_{0};
  std::atomic<uint64_t> launches_{0};
  std::atomic<uint64_t> next_turn_{never};  ///< The launch before which --launches opens or closes its window.
  std::atomic<bool> has_wish_{false};
  std::atomic<bool> has_warned_{false};

  bool wants_start_ = false;
  bool wants_end_ = false;
  bool has_reached_window_ = false;
  std::optional<NumberRange> wanted_launches_;  ///< Of the window that is about to open.
  std::optional<Delay> delay_;
  Clock::time_point end_by_;
  Clock::time_point rest_until_;
};

Control& control() { return per_process<Control>(); }

}  // namespace

void start_windows() {
  if (!control().has_mailbox() && options().window.paused)
    stop_recording("cannot set up shared memory for \"clreplay capture\"");
}

[[gnu::hot, gnu::flatten]] void begin_windowed_call() {
  if (enter_gate(Visitor::call)) control().look(0);
}

[[gnu::hot, gnu::flatten]] void before_launches(uint64_t count) { control().before_launches(count); }
[[gnu::hot, gnu::flatten]] void after_launches(uint64_t count, bool succeeded) {
  control().after_launches(count, succeeded);
}
void before_data(uint64_t bytes) { control().look(bytes); }
void give_up_windows() { control().give_up(); }

}  // namespace clr::layer
