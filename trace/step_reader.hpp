#pragma once

#include <deque>
#include <map>

#include "trace/codec.hpp"
#include "trace/step.hpp"
#include "trace/trace_file.hpp"

namespace clr {

/// The records of a trace that are about the whole run.
struct Facts {
  Origin origin;
  std::vector<Device> devices;
  std::vector<Note> notes;
  std::optional<Stop> stop;
  std::optional<FaultSummary> fault_summary;
  uint64_t memory_size = 0;  ///< Of the devices and notes that were taken, in bytes of memory.

  /// Commands and annotations are passed over. Throws Error past a limit.
  void take(Record&& record);
};

/// Streams a trace as steps. It holds one block of records, and the late annotations of commands not yet delivered,
/// which it finds by looking only into the blocks whose headers point back far enough.
class StepReader {
 public:
  explicit StepReader(const TraceFile& trace);

  /// Returns false at the end.
  bool next(Step& step);
  /// Those met so far; all of them once next() has returned false.
  const Facts& facts() const { return facts_; }

 private:
  void load_block();
  void gather_late_annotations(size_t block);
  void look_ahead(const Envelope& envelope, CommandNumber end);
  void skip_to_command();
  void take_step(Step& step);
  void follow_devices(Step& step);

  const TraceFile& trace_;
  Decoder decoder_;
  Facts facts_;
  size_t next_block_ = 0;
  Bytes records_;
  ByteSpan rest_;  ///< Starts with a command, unless it is empty.
  CommandNumber next_number_ = 1;
  /// The block's annotations of its own commands, not yet decoded, by command.
  std::deque<std::pair<CommandNumber, ByteSpan>> annotations_;
  /// Blocks that annotate commands of earlier blocks, by the oldest such command.
  std::multimap<CommandNumber, size_t> looking_back_;
  /// By command, then by block, so that a later annotation replaces an earlier one.
  std::multimap<std::pair<CommandNumber, size_t>, Bytes> late_;
  uint64_t late_size_ = 0;
  std::map<Id, std::shared_ptr<const Device>> first_devices_;  ///< Of the live contexts and programs.
};

}  // namespace clr
