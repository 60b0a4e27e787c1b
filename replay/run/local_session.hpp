#pragma once

#include "replay/os/scratch.hpp"
#include "replay/run/session.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/sandbox/settings.hpp"

namespace clr {

/// A session whose worker is a child of this process.
class LocalSession final : public Session {
 public:
  LocalSession(const Driver& driver, std::optional<size_t> device, SessionOptions options);

  void send(Step step) override;
  bool drain() override;
  void finish_wrapped() override;
  bool blame_is_doubtful() const override { return progress_->other_launches > 0; }
  bool stopped_in_group() const override { return progress_->has_open_group; }
  std::string output() const override { return os::read_log(output_, longest_text); }
  std::string take_output() override;
  std::string diagnostics() const override { return os::read_log(errors_, longest_text); }
  std::string take_diagnostics() override;

 private:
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
};

}  // namespace clr
