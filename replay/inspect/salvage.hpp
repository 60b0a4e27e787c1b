#pragma once

#include <filesystem>

#include "replay/os/scratch.hpp"
#include "trace/error.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// Where the frames end whose headers are intact, before the last index; zero if there are none.
inline uint64_t intact_frames_end(const std::string& path) {
  const File file = File::open_to_read(path);
  FileHeader header;
  file.read_at(0, writable_bytes(header));
  uint64_t end = sizeof header;
  for (FrameHeader frame; file.read_at(end, writable_bytes(frame)); end += sizeof frame + frame.stored_size) {
    if (frame.checksum != header_checksum(frame) || end == header.index_offset) break;
  }
  return end == sizeof(FileHeader) ? 0 : std::min(end, file.size());
}

/// A trace that may be damaged, read up to the damage.
class SalvagedTrace {
 public:
  /// Throws Error if not even its start can be read.
  explicit SalvagedTrace(const std::string& path) {
    try {
      file_ = std::make_unique<TraceFile>(path);
    } catch (const Error& error) {
      // Without its damaged index or journal it is a trace that is cut short, and those can be read.
      damage_ = error.what();
      const uint64_t end = intact_frames_end(path);
      if (end == 0) throw;
      const std::string copy = scratch_.emplace().file("intact.cltrace");
      try {
        std::filesystem::copy_file(path, copy);
        std::filesystem::permissions(copy, std::filesystem::perms::owner_all);
        std::filesystem::resize_file(copy, end);
        file_ = std::make_unique<TraceFile>(copy);
      } catch (const std::runtime_error&) {
        throw Error(damage_);
      }
    }
    reader_.emplace(*file_);
  }

  const TraceFile& file() const { return *file_; }

  /// Returns false at the end, or where commands have been lost.
  bool next(Step& step) {
    // The reader also throws when it looks ahead into a damaged block, and then still has the steps before that.
    for (size_t tries = 0; tries <= file_->blocks().size(); ++tries) {
      try {
        if (!reader_->next(step) || step.number > last_ + 1) return false;
        last_ = std::max(last_, step.number);
        return true;
      } catch (const Error& error) {
        note_damage(error.what());
      }
    }
    return false;
  }

  const Facts& facts() const { return reader_->facts(); }
  /// The first that was met; empty if none.
  const std::string& damage() const { return damage_; }

  void note_damage(const std::string& message) {
    if (damage_.empty()) damage_ = message;
  }

 private:
  std::optional<ScratchFolder> scratch_;
  std::unique_ptr<TraceFile> file_;
  std::optional<StepReader> reader_;
  CommandNumber last_ = 0;
  std::string damage_;
};

}  // namespace clr
