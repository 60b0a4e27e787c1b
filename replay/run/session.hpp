#pragma once

#include <functional>
#include <memory>

#include "replay/icd/driver.hpp"
#include "replay/os/scratch.hpp"
#include "replay/run/protocol.hpp"
#include "replay/run/wrapper.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/codec.hpp"
#include "trace/step.hpp"

namespace clr {

inline constexpr double default_timeout = 300;
/// While a session waits.
inline constexpr std::chrono::milliseconds between_looks{50};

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
  /// At the far end of a connection, these two stand in for the traces.
  std::string chunk_file;
  std::string cache_name;
  /// Lets a worker on this machine leave most events out of a long run of quick launches.
  bool groups_launches = false;
  /// For a worker that only lists the devices.
  bool lists_image_formats = true;

  bool is_wrapped() const { return wrapper != nullptr && *wrapper; }
};

/// A worker process running steps on one device. It is incremental: results can be looked at before more is sent.
/// A refusal, crash or hang is a result, in stop(); a MissingFeature or an Error in the worker is thrown here.
class Session {
 public:
  explicit Session(SessionOptions options) : options_(std::move(options)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// Does nothing once the run has stopped.
  virtual void send(Step step) = 0;
  /// Waits for every result that no user event holds back. Returns false if the run has stopped.
  virtual bool drain() = 0;
  /// Ends a wrapped worker, and waits for its wrapper. Nothing can be sent after it.
  virtual void finish_wrapped() = 0;

  const std::optional<Stop>& stop() const { return stop_; }
  /// After a crash: whether another launch than the one named was in flight, and could be the culprit.
  virtual bool blame_is_doubtful() const = 0;
  /// After a hang or a failure: whether the culprit could be an earlier launch, which had no event of its own.
  virtual bool stopped_in_group() const { return false; }
  /// What kernels have printed.
  virtual std::string output() const = 0;
  /// The same, since this was last called.
  virtual std::string take_output() = 0;
  /// What the driver has written to standard error.
  virtual std::string diagnostics() const = 0;
  /// The same, since this was last called.
  virtual std::string take_diagnostics() = 0;
  void set_timeout(double seconds) { options_.timeout = seconds; }

 protected:
  static constexpr uint64_t longest_text = 64U << 20;

  /// Drops all but a Stop, a note and an annotation.
  void take_record(Record&& record);

  SessionOptions options_;
  std::optional<Stop> stop_;
};

/// On this machine or another.
std::unique_ptr<Session> start_session(const Target& target, SessionOptions options);

/// The way to a device of another machine has failed. It is no Error, so that nothing takes it for the outcome of one
/// experiment and goes on to a verdict.
class ConnectionLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A MissingFeature met while running.
class MissingFeatureAt : public MissingFeature {
 public:
  MissingFeatureAt(CommandNumber at, const std::string& what) : MissingFeature(what), command(at) {}
  CommandNumber command;
};

}  // namespace clr
