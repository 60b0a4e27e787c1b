#pragma once

// This process's trace. It is opened by the first record. Nothing here throws: on a failure the user is told once,
// recording stops, and the application carries on.

#include <functional>
#include <optional>

#include "trace/invariant.hpp"
#include "trace/records.hpp"

namespace clr::layer {

/// Whether only windows of the run are recorded. It is settled before the first call.
inline bool is_windowed = false;

/// Whether the layer follows the application's calls.
bool recording();
/// Whether their data is wanted too, which it is not outside a window.
bool capturing();
Id new_id();
/// Returns the number by which later records refer to it, if it is a command.
CommandNumber emit(const Record& record);
/// The same, without the copies, for the calls that come by the million.
CommandNumber emit_command(const Command& command);
/// With `value` in place of the argument's own.
void emit_argument(const SetArg& argument, ByteSpan value);
/// Passes on the arguments that wait in the ArgumentQueue, and keeps later ones there for as long as it exists.
struct ArgumentsHeld {
  ArgumentsHeld();
  ArgumentsHeld(const ArgumentsHeld&) = delete;
  ArgumentsHeld& operator=(const ArgumentsHeld&) = delete;
  ~ArgumentsHeld();
};
Blob store(const HostRegion& region);
/// For data in a command that makes or builds a program, which a later window needs as well.
Blob store_for_program(ByteSpan bytes);
/// Joins what `store_slice` stores of each part of the data, so that little of it is in memory at once. Nothing if
/// that gives nothing.
std::optional<Blob> store_in_slices(uint64_t size, const std::function<std::optional<Blob>(Range)>& store_slice);
void emit_payload(CommandNumber command, PayloadRole role, Blob data);
/// Records a note, unless the same text has been recorded.
void note(NoteKind kind, const std::string& text);
/// Called before the driver is given work that could take the machine down.
void sync_if_asked();
void stop_recording(std::string_view reason) noexcept;
void stop_recording(const std::exception& error) noexcept;
/// For the layer's work in a callback or a destructor, from which no exception may leave.
template <class Work>
void or_stop(const Work& work) try {
  work();
} catch (const std::exception& error) {
  stop_recording(error);
}
/// Called once, when the layer is first used.
void start_layer();

/// The layer's expect(), since no exception may reach the application. Returns `holds`, so that the caller can leave
/// out what would do harm.
inline bool expect_or_stop(bool holds, const char* invariant) {
  try {
    expect(holds, invariant);
  } catch (const std::exception& error) {
    stop_recording(error);
  }
  return holds;
}

}  // namespace clr::layer
