#include "layer/window/gate.hpp"

#include <condition_variable>

#include "layer/per_process.hpp"
#include "layer/recorder.hpp"
#include "trace/os/threads.hpp"

namespace clr::layer {
namespace {

enum class ShutFor : uint8_t { nobody, calls, all };

// A visitor counts itself and then looks at `shut_for`, and a pause does the reverse, so one of them sees the other.
struct Gate {
  std::atomic<int> inside{0};
  std::atomic<ShutFor> shut_for{ShutFor::nobody};
  std::atomic<int> callbacks_inside{0};
  std::atomic<int> callbacks_waiting{0};
  std::mutex mutex;
  std::condition_variable opened;

  bool admits(Visitor visitor) const {
    const ShutFor now = shut_for;
    return now == ShutFor::nobody || (now == ShutFor::calls && visitor == Visitor::callback) ||
           os::other_threads_are_dead();
  }

  void pass(Visitor visitor) {
    for (++inside; !admits(visitor); ++inside) {
      --inside;
      const int callbacks = visitor == Visitor::callback ? 1 : 0;
      callbacks_waiting += callbacks;
      std::unique_lock lock(mutex);
      opened.wait(lock, [&] { return admits(visitor); });
      callbacks_waiting -= callbacks;
    }
  }

  void relax(ShutFor to) {
    const std::lock_guard lock(mutex);
    shut_for = to;
    opened.notify_all();
  }
};

struct Visit {
  int depth = 0;
  Visitor outermost = Visitor::call;
};

thread_local Visit this_visit;

Gate& gate() { return per_process<Gate>(); }

}  // namespace

[[gnu::hot, gnu::flatten]] bool enter_gate(Visitor visitor) {
  Visit& visit = this_visit;
  const bool is_outermost = visit.depth++ == 0;
  if (is_outermost) {
    visit.outermost = visitor;
    gate().pass(visitor);
  }
  if (visitor == Visitor::callback) ++gate().callbacks_inside;
  return is_outermost;
}

[[gnu::hot]] void leave_gate(Visitor visitor) {
  if (visitor == Visitor::callback) --gate().callbacks_inside;
  if (--this_visit.depth == 0) --gate().inside;
}

bool is_outermost_call() { return this_visit.depth == 1 && this_visit.outermost == Visitor::call; }
bool has_other_visitors() { return gate().inside > (this_visit.depth > 0 ? 1 : 0); }
bool has_callback_inside() { return gate().callbacks_inside > 0; }
bool has_callback_waiting() { return gate().callbacks_waiting > 0; }

OutsideGate::OutsideGate() : has_left_(is_windowed && is_outermost_call()) {
  if (has_left_) leave_gate(Visitor::call);
}

OutsideGate::~OutsideGate() {
  if (has_left_) enter_gate(Visitor::call);
}

Pause::Pause() {
  for (ShutFor open = ShutFor::nobody; !gate().shut_for.compare_exchange_strong(open, ShutFor::calls);
       open = ShutFor::nobody) {
    --gate().inside;
    gate().pass(Visitor::call);
  }
}

Pause::~Pause() { gate().relax(ShutFor::nobody); }

bool Pause::be_alone() {
  if (has_other_visitors()) return false;
  gate().shut_for = ShutFor::all;
  if (!has_other_visitors()) return true;
  admit_callbacks();
  return false;
}

void Pause::admit_callbacks() { gate().relax(ShutFor::calls); }

}  // namespace clr::layer
