#pragma once

#include <memory>

#include "replay/os/scratch.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// A trace that may be damaged, read up to the damage.
class SalvagedTrace {
 public:
  /// Throws Error if not even its start can be read.
  explicit SalvagedTrace(const std::string& path);

  const TraceFile& file() const { return *file_; }
  /// Returns false at the end, or where commands have been lost.
  bool next(Step& step);
  const Facts& facts() const { return reader_->facts(); }
  /// The first that was met; empty if none.
  const std::string& damage() const { return damage_; }
  void note_damage(const std::string& message);

 private:
  std::optional<ScratchFolder> scratch_;
  std::unique_ptr<TraceFile> file_;
  std::optional<StepReader> reader_;
  CommandNumber last_ = 0;
  std::string damage_;
};

}  // namespace clr
