#pragma once

// Bringing the devices to rest. Every wait here polls and has an end, since what it waits for may in turn be waiting
// for one of the threads that are paused, in a way that the layer cannot see.

#include "layer/objects.hpp"
#include "layer/window/gate.hpp"

namespace clr::layer {

enum class Obstacle : uint8_t {
  none,
  user_event,  ///< Commands wait for one that is not set.
  callback,    ///< The driver waits for one of the application's, which waits at the gate.
  time,        ///< Commands, builds or other threads' calls have not ended.
};

/// As a clause that can follow "because".
const char* reason_for(Obstacle obstacle);

/// Waits until every command has completed and has had its data recorded, and this thread is alone in the layer.
Obstacle settle(Pause& pause);
/// For a command of the layer's own, once this thread is alone.
Obstacle wait_for(Pending& pending);
/// Has `settle` wait for the commands that are in the queue now. Needed before the application lets go of it.
void follow_to_end(Queue& queue);

}  // namespace clr::layer
