#pragma once

#include <functional>
#include <memory>

#include "replay/icd/driver.hpp"
#include "replay/os/scratch.hpp"
#include "replay/run/protocol.hpp"
#include "replay/run/wrapper.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/codec.hpp"
#include "trace/step.hpp"

namespace clr {

inline constexpr double default_timeout = 300;

enum class Purpose : uint8_t {
  trace,             ///< Confined, unless the user has turned that off.
  confined_control,  ///< To see whether the sandbox is what stopped a trace.
  unconfined,        ///< It runs nothing from a trace.
};

struct SessionOptions {
  /// Files that hold the chunks which the steps name.
  std::vector<std::string> traces;
  double timeout = default_timeout;  ///< Seconds for one command.
  std::function<void(Record&&)> on_record;
  /// Only for chunks that differ from the step's own read-back at that place.
  std::function<void(const Hash&, ByteSpan)> on_chunk;
  std::function<void(CommandNumber)> on_progress;
  /// If set, queues are made with profiling, and this is told the time of each enqueued command.
  std::function<void(const CommandTime&)> on_time;
  const Wrapper* wrapper = nullptr;  ///< With one, there is no timeout.
  Purpose purpose = Purpose::trace;
  std::function<void(const std::string& path, bool is_driver)> on_library;

  bool is_wrapped() const { return wrapper != nullptr && *wrapper; }
};

/// A worker process running steps on one device. It is incremental: results can be looked at before more is sent.
/// A refusal, crash or hang is a result, in stop(); a MissingFeature or an Error in the worker is thrown here.
class Session {
 public:
  /// With no device, the worker only describes the driver's devices.
  Session(const Driver& driver, std::optional<size_t> device, SessionOptions options);

  /// Does nothing once the run has stopped.
  void send(Step step);
  /// Waits for every result that no user event holds back. Returns false if the run has stopped.
  bool drain();
  /// Ends a wrapped worker, and waits for its wrapper. Nothing can be sent after it.
  void finish_wrapped();

  const std::optional<Stop>& stop() const { return stop_; }
  /// After a crash: whether another launch than the one named was in flight, and could be the culprit.
  bool blame_is_doubtful() const { return progress_->other_launches > 0; }
  /// What kernels have printed.
  std::string output() const { return os::read_log(output_, longest_text); }
  /// What the driver has written to standard error.
  std::string diagnostics() const { return os::read_log(errors_, longest_text); }
  /// The same, since this was last called.
  std::string take_diagnostics();
  void set_timeout(double seconds) { options_.timeout = seconds; }

 private:
  static constexpr uint64_t longest_text = 64U << 20;

  void prepare_folders(Launching& launching);
  void rule_out_own_causes();
  void require_driver_works_confined() const;
  void exchange(const std::function<bool()>& done);
  void receive(ByteSpan bytes);
  void handle(const MessageHeader& header, ByteSpan body);
  void worker_died();
  CommandNumber blamed() const { return progress_->command; }

  Driver driver_;
  std::optional<size_t> device_;
  SessionOptions options_;
  bool is_confined_ = is_sandboxed() && options_.purpose != Purpose::unconfined;
  ScratchFolder scratch_;
  std::optional<DriverCache> cache_;
  std::string cache_folder_;
  /// What the worker prints. Never opened by name again, since a worker could put a link there.
  os::Handle output_;
  os::Handle errors_;
  os::Handle channel_;
  std::shared_ptr<const WorkerProgress> progress_;
  std::shared_ptr<void> terminal_loan_;
  std::optional<Process> worker_;
  Encoder encoder_;
  Decoder decoder_;
  Bytes outgoing_;
  size_t sent_ = 0;
  Bytes incoming_;
  bool drained_ = false;
  std::optional<Stop> stop_;
};

/// A MissingFeature met while running.
class MissingFeatureAt : public MissingFeature {
 public:
  MissingFeatureAt(CommandNumber at, const std::string& what) : MissingFeature(what), command(at) {}
  CommandNumber command;
};

}  // namespace clr
