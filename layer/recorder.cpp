#include "layer/recorder.hpp"

#include <set>

#include "layer/argument_queue.hpp"
#include "layer/host_watch.hpp"
#include "layer/intercept.hpp"
#include "layer/os/process.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/window/control.hpp"
#include "layer/window/excerpt.hpp"
#include "layer/window/gate.hpp"
#include "trace/descriptions.hpp"
#include "trace/os/threads.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr::layer {
namespace {

struct Recorder {
  std::mutex mutex;
  std::atomic<Writer*> writer{nullptr};
  std::atomic<bool> stopped{false};
  std::atomic<bool> sealing_arranged{false};
  std::atomic<Id> last_id{0};
  std::set<std::string> notes;
};

[[gnu::hot]] Recorder& recorder() { return per_process<Recorder>(); }

Writer& open_writer(Recorder& state) {
  if (Writer* writer = state.writer.load(std::memory_order_acquire)) return *writer;
  const std::lock_guard lock(state.mutex);
  if (state.writer == nullptr) {
    auto writer = start_output_file();
    writer->append(describe_origin(application_name()));
    state.writer = writer.release();
  }
  return *state.writer;
}

void pass_on_arguments(Recorder& state) {
  argument_queue.pass_on([&](ArgumentRecords arguments) {
    is_windowed ? excerpt().emit_arguments(arguments) : open_writer(state).append_arguments(arguments);
  });
}

/// A dead thread never lets go of a lock. The trace then ends as that of a killed process does.
bool has_dead_thread_in_trace(const Recorder& state) {
  if (!os::other_threads_are_dead()) return false;
  if (argument_queue.is_busy()) return true;
  Writer* writer = state.writer;
  return is_windowed ? has_other_visitors() : writer != nullptr && writer->is_busy();
}

void seal(Recorder& state) {
  if (state.stopped || has_dead_thread_in_trace(state)) return;
  state.sealing_arranged = false;
  try {
    pass_on_arguments(state);
    if (is_windowed) excerpt().seal();
    if (Writer* writer = state.writer) writer->seal(Ending::complete);
  } catch (const std::exception& error) {
    stop_recording(error);
  }
}

// A signal handler that calls exit() may have interrupted this very thread while it held the writer's locks.
void seal_at_exit() {
  if (Call::current() != nullptr) return;
  or_stop(record_last_results);
  seal(recorder());
}

/// `use` takes the writer of the whole run, and `use_excerpt` what stands in for it.
template <class Result, class Use, class UseExcerpt>
Result with_trace(Use use, UseExcerpt use_excerpt) {
  Recorder& state = recorder();
  if (state.stopped.load(std::memory_order_relaxed)) return Result();
  try {
    const auto write = [&] {
      pass_on_arguments(state);
      return is_windowed ? use_excerpt(excerpt()) : use(open_writer(state));
    };
    // A call made during exit reopens the trace, and a handler registered during exit still runs, so the trace is
    // sealed after the last call.
    if (!state.sealing_arranged.load(std::memory_order_relaxed) && !state.sealing_arranged.exchange(true)) {
      if (os::other_threads_are_dead()) {
        // No handler will run any more.
        const std::unique_ptr<Recorder, void (*)(Recorder*)> seal_at_end(&state, [](Recorder* each) { seal(*each); });
        return write();
      }
      os::call_at_exit(seal_at_exit);
    }
    return write();
  } catch (const std::exception& error) {
    stop_recording(error);
    return Result();
  }
}

void leave_parents_trace() {
  if (Writer* writer = is_windowed ? excerpt().writer() : recorder().writer.load()) writer->abandon();
  ++fork_generation;
  std::construct_at(&argument_queue);
}

}  // namespace

[[gnu::hot]] bool recording() {
  Recorder& state = recorder();
  // A library may call OpenCL while it cleans up, and would wait for ever for a lock that a dead thread holds.
  if (os::other_threads_are_dead() && (another_thread_is_in_call() || has_dead_thread_in_trace(state)))
    state.stopped = true;
  return !state.stopped.load(std::memory_order_relaxed);
}

[[gnu::hot]] bool capturing() { return !is_windowed || excerpt().is_open(); }

Id new_id() { return recorder().last_id.fetch_add(1, std::memory_order_relaxed) + 1; }

CommandNumber emit(const Record& record) {
  return with_trace<CommandNumber>([&](Writer& writer) { return writer.append(record); },
                                   [&](Excerpt& window) { return window.emit(record); });
}

CommandNumber emit_command(const Command& command) {
  if (is_windowed && !excerpt().is_open() && enqueue_of(command) != nullptr) return Excerpt::unwritten_enqueue;
  return with_trace<CommandNumber>([&](Writer& writer) { return writer.append_command(command); },
                                   [&](Excerpt& window) { return window.emit_command(command); });
}

void emit_argument(const SetArg& argument, ByteSpan value) {
  if (value.size() > ShortArgument::longest_value) {
    SetArg whole = argument;
    whole.value.assign(value.begin(), value.end());
    return void(emit_command(std::move(whole)));
  }
  const ShortArgument brief{argument.kernel, argument.index, argument.kind, argument.object, argument.amount, value};
  const bool is_owner = argument_queue.claim();
  if (is_owner && !argument_queue.is_full()) return argument_queue.add(brief);
  std::array<uint8_t, ShortArgument::longest_record> record{};
  const ArgumentRecords alone{{record.data(), brief.put(record.data())}, 1};
  with_trace<void>([&](Writer& writer) { writer.append_arguments(alone); },
                   [&](Excerpt& window) { window.emit_arguments(alone); });
  if (is_owner) argument_queue.rewind();
}

ArgumentsHeld::ArgumentsHeld() {
  pass_on_arguments(recorder());
  argument_queue.is_held = true;
}

ArgumentsHeld::~ArgumentsHeld() { argument_queue.is_held = false; }

Blob store(const HostRegion& region) {
  return with_trace<Blob>([&](Writer& writer) { return writer.store(region); },
                          [&](Excerpt& window) { return window.store(region); });
}

Blob store_for_program(ByteSpan bytes) {
  return is_windowed ? Blob::holding(bytes) : store({bytes.data(), bytes.size()});
}

std::optional<Blob> store_in_slices(uint64_t size, const std::function<std::optional<Blob>(Range)>& store_slice) {
  // Slices are whole chunks. The last is never so short that it would be stored inside its blob.
  constexpr uint64_t slice_size = 32 * chunk_size;
  Blob blob{size};
  for (Range slice; slice.end < size;) {
    slice = {slice.end, size - slice.end < 2 * slice_size ? size : slice.end + slice_size};
    std::optional<Blob> stored = store_slice(slice);
    if (!stored) return std::nullopt;
    blob.bytes = std::move(stored->bytes);
    blob.chunks.insert(blob.chunks.end(), stored->chunks.begin(), stored->chunks.end());
  }
  return blob;
}

void emit_payload(CommandNumber command, PayloadRole role, Blob data) { emit(Payload{command, role, std::move(data)}); }

void note(NoteKind kind, const std::string& text) {
  {
    const std::lock_guard lock(recorder().mutex);
    if (!recorder().notes.insert(text).second) return;
  }
  emit(Note{kind, text});
  // `clreplay record` lists the notes in its summary.
  if (!started_by_record() && recording()) tell_user("warning: " + text);
}

void sync_if_asked() {
  if (options().sync) with_trace<void>([](Writer& writer) { writer.sync(); }, [](Excerpt& window) { window.sync(); });
}

void stop_recording(const std::exception& error) noexcept {
  stop_recording(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
}

void stop_recording(std::string_view reason) noexcept try {
  if (recorder().stopped.exchange(true)) return;
  tell_user(formatted("{}; recording has stopped, and the application carries on", reason));
  mark_run(contract::stopped_marker);
  if (is_windowed) give_up_windows();
} catch (const std::bad_alloc&) {
  os::write_to_standard_error("clrecord: out of memory; recording has stopped, and the application carries on\n");
}

void start_layer() {
  static const bool started = [] {
    // Made now, since the quickest calls have no way to fail.
    recorder();
    mark_run(contract::called_marker);
    if (!options().problem.empty()) stop_recording(options().problem);
    is_windowed = recording() && options().window.any();
    if (is_windowed) start_windows();
    return os::call_in_copied_process(leave_parents_trace);
  }();
  if (!started) stop_recording("cannot register a fork handler");
}

}  // namespace clr::layer
