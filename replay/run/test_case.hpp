#pragma once

#include "replay/run/bench.hpp"
#include "replay/source/tokens.hpp"

namespace clr {

/// A trace in memory, as small as it has become so far. Every step can run, and none has results. All memory is made
/// with a content, so that no edit can leave a kernel reading what nothing wrote.
struct TestCase {
  std::vector<Step> steps;
  /// The programs whose text stands alone and has no macros, and so can be edited.
  std::set<Id> editable;
  /// Edited sources get the usual spacing, rather than keep what they came with.
  bool respaced = false;

  /// The step that makes the object; null if none does.
  Step* creation(Id id);
  std::string source(Id program) const;
  std::string build_options(Id program) const;
  void set_source(Id program, Tokens tokens);
  /// Numbers the steps from 1, and drops what waits for a step that is gone.
  void renumber();
  Hash identity() const;
};

/// One launch with its inputs, and a read of whatever it may write.
TestCase case_of_launch(const Work& launch, const State& before, const OpenTrace& trace, const Target& suspect,
                        ChunkPool& pool);
/// The commands as they were recorded, with their queues, events and maps.
TestCase case_of_trace(const OpenTrace& trace, const Target& suspect, ChunkPool& pool);

/// With the data that a worker cannot find in the trace inside it.
TestCase portable(TestCase test, const ChunkPool& pool);

struct CaseSize {
  uint64_t commands = 0;
  uint64_t launches = 0;
  uint64_t work_items = 0;
  uint64_t bytes = 0;  ///< Of its memory objects.
  uint64_t lines = 0;
  uint64_t tokens = 0;

  /// "1 launch, 64 work-items, 512 B, 12 lines, 140 tokens".
  std::string text() const;
};

CaseSize size_of(const TestCase& test, const ChunkSource& chunks);

/// Writes it as an ordinary trace made on `device`, with that device's read-backs and only the data that it names.
void write_case(const TestCase& test, const Results& results, const std::vector<Record>& facts,
                const ChunkSource& chunks, File output);

}  // namespace clr
