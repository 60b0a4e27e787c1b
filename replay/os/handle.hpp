#pragma once

// What a parent and its child have open together: logs, channels and shared memory. Failures throw Error.

#include <chrono>
#include <memory>
#include <utility>

#include "trace/types.hpp"

namespace clr::os {

/// Something open, which is closed with this object. A child gets it only through Launching.
class Handle {
 public:
  explicit Handle(int native = -1) : native_(native) {}
  Handle(Handle&& other) noexcept { *this = std::move(other); }
  Handle& operator=(Handle&& other) noexcept {
    std::swap(native_, other.native_);
    std::swap(under_way, other.under_way);
    return *this;
  }
  ~Handle();
  /// The system's number for it, for code that calls the system.
  int native() const { return native_; }
  int release() { return std::exchange(native_, -1); }

  /// What a system keeps of an operation from one call to the next.
  mutable std::shared_ptr<void> under_way;

 private:
  int native_ = -1;
};

/// What the parent had at this place of Launching::passed. It is not passed on to this process's children.
Handle inherited_handle(size_t place);
Handle standard_error();
/// Standard input and output, for receive() and send() alone. What is printed later goes to standard error.
std::pair<Handle, Handle> take_standard_streams();

/// A file that is only ever added to, and that only its owner can read.
Handle open_log(const std::string& path);
/// Nothing is left of it, however this process ends.
Handle open_temporary_log(const std::string& folder);
std::string read_log(const Handle& log, uint64_t most_bytes);
void empty_log(const Handle& log);

/// The two ends of a stream of bytes that runs both ways. The first is for this process, and the second for a child
/// that does not read and write at once.
std::pair<Handle, Handle> make_channel();
/// Waits for some bytes. Returns zero if the other end has gone.
size_t receive(const Handle& channel, std::span<uint8_t> into);
/// Waits until all is sent. Returns false if the other end has gone.
bool send(const Handle& channel, ByteSpan bytes);
void finish_sending(const Handle& channel);
/// Ends the wait of another thread in receive().
void finish_receiving(const Handle& channel);
/// Returns true once receive() would not wait.
bool wait_for_bytes(const Handle& channel, std::chrono::milliseconds patience);

struct Exchanged {
  size_t sent = 0;
  size_t received = 0;
  bool is_closed = false;
};
/// Sends and receives as much as it can at once, after waiting up to `patience` for either to be possible.
Exchanged exchange(const Handle& channel, ByteSpan bytes, std::span<uint8_t> into, std::chrono::milliseconds patience);

/// Zeros that a child can change but not shorten, with a view through which this process can only read them.
std::pair<Handle, std::shared_ptr<const void>> make_shared_memory(size_t size);
/// The child's view. Null if the handle is no such memory.
std::shared_ptr<void> map_shared_memory(const Handle& memory, size_t size);

}  // namespace clr::os
