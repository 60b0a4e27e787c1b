#pragma once

// What clreplay and its worker say to each other, over a channel of their own: kernels print to standard output.

#include <atomic>

#include "trace/codec.hpp"
#include "trace/container.hpp"
#include "trace/error.hpp"
#include "trace/limits.hpp"
#include "trace/step.hpp"
#include "trace/text.hpp"

namespace clr {

/// The places of the handles that a worker is passed.
enum : size_t { channel_handle, progress_handle };

enum class MessageKind : uint32_t {
  step,    ///< To the worker: the records of one step.
  drain,   ///< To the worker: complete what can be completed, and answer `drained`.
  record,  ///< A device, an annotation, a note or a Stop.
  chunk,   ///< A hash and its bytes, ahead of the payload that names it.
  drained,
  missing_feature,  ///< Text: the device cannot run the command.
  error,            ///< Text: the job cannot be done.
  timing,           ///< To the worker: tell the time of every enqueued command from now on. From it: a CommandTime.
  library,          ///< Text: the path of a library that the worker has loaded. The driver's own comes with command 1.
  grouping,         ///< To the worker: quick launches may go without an event each.
};

/// In nanoseconds.
struct CommandTime {
  CommandNumber command = 0;
  uint64_t start = 0;  ///< By the device's clock. Zeros if the driver does not tell.
  uint64_t end = 0;
  uint64_t host_start = 0;  ///< When the worker issued it.
  uint64_t host_end = 0;    ///< When the worker learnt that it was complete.
  CLR_FIELDS(command, start, end, host_start, host_end)
};

struct MessageHeader {
  MessageKind kind = MessageKind::step;
  uint32_t reserved = 0;
  CommandNumber command = 0;
  uint64_t size = 0;
};

/// Messages are gathered until they have this size.
inline constexpr size_t batch_size = 128U << 10;
/// From a worker. A program's binary comes in one.
inline constexpr uint64_t longest_message = limits::binary_bytes.most + chunk_size;

/// As a message, with its header.
void append_step(Bytes& out, Encoder& encoder, Step step);
void decode_step(const MessageHeader& header, ByteSpan body, Decoder& decoder, Step& into);

/// Below its scratch folder, the one that a worker may write to.
inline constexpr std::string_view workers_folder = "/work";

/// A worker sets what follows this in the name of a variable to that variable's value, or unsets it if that is empty.
inline constexpr std::string_view workers_variable_prefix = "CLREPLAY_WORKER_";

/// Names a ChunkFile that the worker reads besides its traces.
inline constexpr const char* chunk_file_variable = "CLREPLAY_CHUNK_FILE";

/// Set if the worker runs under a debugger or profiler.
inline constexpr const char* wrapped_variable = "CLREPLAY_WRAPPED";

inline void append_bytes(Bytes& out, ByteSpan bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); }

/// Shared memory, so that it can be read after the worker has crashed or while it hangs.
struct WorkerProgress {
  std::atomic<uint64_t> ticks;           ///< Rises whenever the worker gets anywhere.
  std::atomic<CommandNumber> command;    ///< What it is issuing or waiting for.
  std::atomic<uint64_t> other_launches;  ///< Launches besides that command that may be running.
  std::atomic<bool> has_open_group;  ///< Some of those have no event, so their hang or failure shows at a later one.
};

/// The device lacks something that the trace needs.
class MissingFeature : public Error {
 public:
  using Error::Error;
};

/// The note by which a worker tells that a build has succeeded against the recording.
inline std::string recovered_build_note(CommandNumber build) {
  return formatted("the build at command {} failed when recorded, and succeeds here", build);
}

}  // namespace clr
