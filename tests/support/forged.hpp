#pragma once

// Traces that no application made.

#include "trace/writer.hpp"

namespace clr::test {

/// Starts with a context and a queue, and is sealed when it goes.
class ForgedTrace {
 public:
  enum : Id { context = 1, queue, first_program, kernel, buffer, first_free };

  explicit ForgedTrace(const std::string& path);
  ~ForgedTrace() { writer.seal(Ending::complete); }

  CommandNumber add(const Record& record) { return writer.append(record); }
  void add_build(const std::string& source, Build build = {});
  /// Launches kernel "k" once, on a buffer of 16 zero bytes, and reads `result` back.
  void add_launch(const Bytes& result = Bytes(16));

  Writer writer;
};

}  // namespace clr::test
