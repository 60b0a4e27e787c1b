#pragma once

#include "replay/compare/flow.hpp"

namespace clr {

inline constexpr size_t no_partner = SIZE_MAX;

/// The launches and read-backs of one trace, each with its counterpart in another.
struct Lined {
  struct Node {
    CommandNumber command = 0;
    Lineage lineage;
    uint64_t own_inputs = 0;
    uint64_t grouping = 0;  ///< A digest of the work-group and local-memory sizes.
    size_t partner = no_partner;
    Range producers;             ///< Its part of the trace's `producers`.
    CommandNumber built_at = 0;  ///< Of a launch's program.
    uint64_t result = 0;         ///< A digest of a read-back's data, and of how many like it its memory has had.
  };
  struct Program {
    ProgramRef program;
    uint64_t source = 0;
    uint64_t options = 0;
  };

  const TraceFile* file = nullptr;
  FlowRules rules;
  std::vector<Node> launches;
  std::vector<Node> readbacks;
  std::vector<uint64_t> producers;
  std::map<CommandNumber, Program> programs;
  /// Those whose parameters the driver did not tell, by their program's build and their name.
  std::map<std::pair<CommandNumber, std::string>, KernelRef> untold_kernels;
  /// The first few calls that failed: what each was, and its command.
  std::map<std::string, CommandNumber> failures;
};

/// Two separate recordings, lined up. Commands correspond if the same kernels, at the same global sizes, have led to
/// them in the same way. Among several that could, those with the same inputs and code go together, then those
/// that lead to the same results, and the rest in order.
class LineUp {
 public:
  LineUp(const TraceFile& expected_file, const TraceFile& actual_file);
  LineUp(const LineUp&) = delete;
  LineUp& operator=(const LineUp&) = delete;

  /// For each read-back of `actual`, which one of `expected` it is to be compared with.
  std::vector<size_t> readback_partners() const;
  /// Whether they did different work. One more look at a buffer is none, nor is what follows a trace's loss of its end.
  bool work_differs() const;

  Lined expected;
  Lined actual;
  /// They line up only if kernels do not write to the inputs that they share, which they took in another order.
  bool shares_inputs = false;
};

/// For each launch, whether the read-back is computed from it.
std::vector<bool> ancestors(const Lined& side, size_t readback);

}  // namespace clr
