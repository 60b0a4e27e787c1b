#pragma once

#include <shared_mutex>
#include <unordered_set>

#include "layer/window/ledger.hpp"
#include "trace/writer.hpp"

namespace clr::layer {

/// Where the records go when only windows of the run are recorded: always to the ledger, and while a window is open to
/// its trace as well. The numbers that it gives to commands also say which window they are in, so what arrives for a
/// command of an earlier one is left out. So are the events of earlier commands, which are all complete.
class Excerpt {
 public:
  /// One window, or one part of a flight recording.
  struct Section {
    std::unique_ptr<Writer> writer;
    uint64_t serial = 0;
    Id last_earlier_id = 0;
    std::unordered_set<Id> carried;  ///< The earlier objects that its snapshot makes.
  };

  /// The number of any enqueued command outside a window. The ledger keeps none of those.
  static const CommandNumber unwritten_enqueue;

  CommandNumber emit(const Record& record);
  CommandNumber emit_command(const Command& command);
  void emit_arguments(ArgumentRecords arguments);
  Blob store(const HostRegion& region);
  void sync();
  /// The process is exiting in order. Later calls are still recorded.
  void seal();

  Ledger& ledger() { return ledger_; }
  /// Whether records reach a trace.
  bool is_open() const { return is_open_; }
  /// A part of a flight recording became full in the middle of a call, and lacks everything since.
  bool has_overflowed() const { return has_overflowed_; }
  bool has_been_sealed() const { return has_been_sealed_; }
  /// In a part of a flight recording.
  uint64_t room() const { return room_; }

  // The rest is for the thread that has paused the others.

  /// Returns the section that was the current one. One without a writer closes the window.
  Section switch_to(Section section, bool has_overflowed = false);
  /// Null if no window is open.
  Writer* writer() const { return section_.writer.get(); }
  /// Writes a step of a snapshot, which the ledger does not follow.
  void write_step(Step step);
  void write_fact(const Record& fact);
  /// Compresses what was deferred, to make room.
  void catch_up();

 private:
  template <class Use>
  bool with_writer(const Use& use);
  CommandNumber write(const Command& command);
  CommandNumber append(const Command& command);
  template <class Annotation>
  void annotate(Annotation annotation);
  bool is_known(Id id) const { return id > section_.last_earlier_id || id == 0 || section_.carried.contains(id); }
  std::optional<CommandNumber> in_section(CommandNumber number) const;

  Ledger ledger_;
  std::shared_mutex mutex_;
  Section section_;
  std::atomic<bool> is_open_{false};
  std::atomic<bool> has_overflowed_{false};
  std::atomic<bool> has_been_sealed_{false};
  std::atomic<uint64_t> room_{0};
  std::atomic<CommandNumber> unwritten_{0};
};

Excerpt& excerpt();

}  // namespace clr::layer
