#pragma once

#include <set>

#include "replay/os/handle.hpp"
#include "replay/run/protocol.hpp"
#include "trace/codec.hpp"
#include "trace/step.hpp"

namespace clr::worker {

/// The worker's end of the channel, and of the shared progress.
class Channel {
 public:
  Channel();

  /// Returns false when clreplay has gone.
  bool receive(MessageHeader& header, Step& step);
  /// Messages are written at once: the process may crash at the next call into the driver.
  void send(MessageKind kind, CommandNumber command = 0, ByteSpan first = {}, ByteSpan second = {});
  void send(const Record& record) { send(MessageKind::record, 0, encoder_.encode(record)); }
  /// Sends a note, unless it has been sent.
  void warn(const std::string& text) {
    if (warned_.insert(text).second) send(Note{NoteKind::warning, text});
  }

  /// A command that a rewrite added leaves the blame with the one before it.
  void working_on(CommandNumber command, uint64_t other_launches);
  void set_has_open_group(bool has) { progress_->has_open_group.store(has, std::memory_order_relaxed); }
  void tick() { ++progress_->ticks; }
  CommandNumber current() const { return progress_->command; }

  bool wants_times = false;
  bool allows_groups = false;

 private:
  bool fill(size_t size);

  os::Handle handle_ = os::inherited_handle(channel_handle);
  std::shared_ptr<WorkerProgress> progress_;
  Encoder encoder_;
  Decoder decoder_;
  Bytes incoming_;
  size_t used_ = 0;
  std::set<std::string> warned_;
};

}  // namespace clr::worker
