#pragma once

// A snapshot needs a moment at which no other thread is in the layer. Every call and callback of the application passes
// this gate, and the thread that is to open or close a window holds the others back at it.

#include <cstdint>

namespace clr::layer {

enum class Visitor : uint8_t { call, callback };

/// Waits if the gate is shut for this visitor. Returns false if the thread was inside already, and then never waits.
bool enter_gate(Visitor visitor);
void leave_gate(Visitor visitor);
/// Whether this thread is in a call that was not made by a callback.
bool is_outermost_call();
/// Whether a thread other than this one is inside.
bool has_other_visitors();
/// A callback may be waiting for a lock that a thread outside the gate holds.
bool has_callback_inside();
/// The driver may not get on with its work until that returns.
bool has_callback_waiting();

/// For a wait in the driver during which the layer has nothing in hand, and that another thread may have to end.
class OutsideGate {
 public:
  OutsideGate();
  OutsideGate(const OutsideGate&) = delete;
  OutsideGate& operator=(const OutsideGate&) = delete;
  ~OutsideGate();

 private:
  bool has_left_;
};

/// While one exists, other threads' new calls wait at the gate. Made by a thread at the start of a call, which waits
/// outside for as long as another thread has one.
class Pause {
 public:
  Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause();

  /// If no other thread is inside, holds callbacks back as well, and returns true.
  bool be_alone();
  void admit_callbacks();
};

}  // namespace clr::layer
