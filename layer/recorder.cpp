#include "layer/recorder.hpp"

#include <set>

#include "layer/intercept.hpp"
#include "layer/os/process.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "trace/descriptions.hpp"
#include "trace/os/path.hpp"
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
  std::string absolute_path;
};

Recorder& recorder() { return per_process<Recorder>(); }

void seal(Recorder& state) {
  Writer* writer = state.writer;
  // A dead thread never lets go of a lock. The trace then ends as that of a killed process does.
  if (writer == nullptr || state.stopped || (os::other_threads_are_dead() && writer->is_busy())) return;
  state.sealing_arranged = false;
  try {
    writer->seal(Ending::complete);
  } catch (const std::exception& error) {
    stop_recording(error.what());
  }
}

// A signal handler that calls exit() may have interrupted this very thread while it held the writer's locks.
void seal_at_exit() {
  if (Call::current() == nullptr) seal(recorder());
}

Writer& open_writer(Recorder& state) {
  const std::lock_guard lock(state.mutex);
  if (state.writer == nullptr) {
    auto writer = start_output_file();
    writer->append(describe_origin(application_name()));
    state.absolute_path = path_text(absolute(path_of(writer->path())));
    state.writer = writer.release();
  }
  return *state.writer;
}

template <class Result, class Use>
Result with_writer(Use use) {
  Recorder& state = recorder();
  if (state.stopped.load(std::memory_order_relaxed)) return Result();
  try {
    Writer* writer = state.writer.load(std::memory_order_acquire);
    // A call made during exit reopens the trace, and a handler registered during exit still runs, so the trace is
    // sealed after the last call.
    if (!state.sealing_arranged.load(std::memory_order_relaxed) && !state.sealing_arranged.exchange(true)) {
      if (os::other_threads_are_dead()) {
        // No handler will run any more.
        const std::unique_ptr<Recorder, void (*)(Recorder*)> seal_at_end(&state, [](Recorder* each) { seal(*each); });
        return use(open_writer(state));
      }
      os::call_at_exit(seal_at_exit);
    }
    return use(writer != nullptr ? *writer : open_writer(state));
  } catch (const std::exception& error) {
    stop_recording(error.what());
    return Result();
  }
}

void leave_parents_trace() {
  if (Writer* writer = recorder().writer) writer->abandon();
  ++fork_generation;
}

}  // namespace

bool recording() {
  Recorder& state = recorder();
  // A library may call OpenCL while it cleans up, and would wait for ever for a lock that a dead thread holds.
  if (os::other_threads_are_dead() &&
      (another_thread_is_in_call() || (state.writer != nullptr && state.writer.load()->is_busy())))
    state.stopped = true;
  return !state.stopped.load(std::memory_order_relaxed);
}

Id new_id() { return recorder().last_id.fetch_add(1, std::memory_order_relaxed) + 1; }

CommandNumber emit(const Record& record) {
  return with_writer<CommandNumber>([&](Writer& writer) { return writer.append(record); });
}

CommandNumber emit_command(const Command& command) {
  return with_writer<CommandNumber>([&](Writer& writer) { return writer.append_command(command); });
}

void emit_argument(const SetArg& argument, ByteSpan value) {
  with_writer<void>([&](Writer& writer) { writer.append_argument(argument, value); });
}

Blob store(const HostRegion& region) {
  return with_writer<Blob>([&](Writer& writer) { return writer.store(region); });
}

void emit_payload(CommandNumber command, PayloadRole role, Blob data) { emit(Payload{command, role, std::move(data)}); }

std::string trace_path() {
  return with_writer<std::string>([](Writer&) { return recorder().absolute_path; });
}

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
  if (options().sync) with_writer<void>([](Writer& writer) { writer.sync(); });
}

void stop_recording(std::string_view reason) {
  if (recorder().stopped.exchange(true)) return;
  tell_user(formatted("{}; recording has stopped, and the application carries on", reason));
  mark_run(contract::stopped_marker);
}

void start_layer() {
  static const bool started = [] {
    mark_run(contract::called_marker);
    return os::call_in_copied_process(leave_parents_trace);
  }();
  if (!started) stop_recording("cannot register a fork handler");
}

}  // namespace clr::layer
