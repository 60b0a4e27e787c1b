#pragma once

// Commands that the device carries out by itself. They are described apart from being submitted, because a command
// buffer holds them until it is enqueued.

#include "layer/submission.hpp"

namespace clr::layer {

struct DeviceWork {
  struct Use {
    MemoryRef memory;
    Access access;
    Range range;
  };

  Command command;
  std::vector<Use> uses;
  const Kernel* kernel = nullptr;  ///< Valid during the call that describes a launch.

  void announce(Submission& submission) const {
    for (const Use& use : uses) submission.device_uses(use.memory, use.access, use.range);
  }
};

/// One side of a transfer.
struct Side {
  MemoryRef memory;
  Place place;

  static Side buffer(cl_mem handle, size_t offset);
  /// A buffer with pitches, or an image.
  static Side corner(cl_mem handle, const size_t* origin, size_t row_pitch = 0, size_t slice_pitch = 0);
  static Side allocation(const Located& located) { return {located.memory, located.place()}; }
};

/// Zeros for a null pointer, which the driver will refuse.
Size3 size3(const size_t* values);

DeviceWork copy_work(const Side& from, const Side& to, const Shape& shape);
DeviceWork fill_work(const Side& to, const Shape& shape, const void* pattern, size_t pattern_size);
DeviceWork fill_image_work(cl_mem image, const void* colour, const size_t* origin, const size_t* region);
Launch launch_of(const Kernel* kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                 const size_t* local);
/// Notes what a launch may change, so that a later snapshot carries it.
void expose_to_launch(const Kernel* kernel);
DeviceWork launch_work(const Kernel* kernel, Launch&& launch);

template <class Driver>
cl_int submit(const EnqueueArgs& enqueue_args, DeviceWork&& work, const Driver& driver) {
  Submission submission(enqueue_args);
  work.announce(submission);
  submission.issue(std::move(work.command), driver);
  return submission.finish();
}

}  // namespace clr::layer
