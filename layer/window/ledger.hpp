#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "trace/short_argument.hpp"
#include "trace/step.hpp"

namespace clr::layer {

/// The commands that it would take to make the application's objects again. It follows every record, inside a window
/// and outside, and its size goes by the live objects and not by the length of the run.
class Ledger {
 public:
  struct Objects {
    std::vector<Record> facts;
    std::vector<Step> making;  ///< In an order that works, with the kernels' arguments at the end.
    std::vector<Id> released;  ///< Those among them that were only needed to make others.
  };

  void follow(const Record& record, CommandNumber number);
  void follow_command(const Command& command, CommandNumber number);
  void follow_arguments(ArgumentRecords arguments);

  Objects objects() const;
  bool has_objects() const { return has_objects_; }
  bool has_build_under_way() const;
  /// Whether a call that the layer does not understand may have written to memory.
  bool has_unsupported_calls() const;
  /// Of all buffers, images and allocations.
  uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Argument {
    SetArg command;
    bool may_be_null = false;
  };

  struct History {
    std::map<uint64_t, Step> steps;  ///< By their place among those of all objects.
    std::vector<std::shared_ptr<History>> needs;
    std::map<uint32_t, Argument> arguments;
    std::map<uint32_t, SetExecInfo> exec_info;
    uint64_t memory_bytes = 0;
  };

  History* find(Id id) const;
  void add_step(Id id, const Command& command, CommandNumber number);
  void set_argument(const SetArg& argument);
  void clone(const CloneKernel& command);
  void forget(Id id);
  void end_build(const Outcome& outcome);
  void add_settings(const History& kernel, Id id, std::vector<Step>& steps) const;

  mutable std::mutex mutex_;
  std::vector<Record> facts_;
  /// One for each function with memory among its arguments, and one for each without.
  std::map<std::pair<std::string, bool>, UnsupportedCall> unsupported_;
  std::unordered_map<Id, std::shared_ptr<History>> live_;
  /// The builds and the kernels whose annotations may still come, with their objects.
  std::unordered_map<CommandNumber, Id> builds_;
  std::unordered_map<CommandNumber, Id> kernels_;
  SetArg reused_argument_;
  uint64_t steps_so_far_ = 0;
  std::atomic<bool> has_objects_{false};
  std::atomic<uint64_t> memory_bytes_{0};
};

}  // namespace clr::layer
