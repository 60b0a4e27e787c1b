#pragma once

#include <optional>

#include "trace/types.hpp"

namespace clr {

/// An open file. Failures throw Error with the path and the system's reason.
class File {
 public:
  static File open_to_read(const std::string& path);
  /// Creates a file that only its owner can read, or takes over an empty one of this user's and makes it so. Returns
  /// nothing if the path holds any other file, or another process is writing there.
  static std::optional<File> claim(const std::string& path);
  /// The same, but a new file already holds `start` when it gets its name, where the file system allows that.
  static std::optional<File> claim_with(const std::string& path, ByteSpan start);
  /// Opens a file to change it, unless another process is writing there.
  static std::optional<File> open_to_update(const std::string& path);
  /// A new file in the folder of `path`, under a hidden name of its own. Messages call it `path`.
  static File draft_of(const std::string& path, std::string& draft_path);
  /// A file without a name, in the folder of `path`, which goes when it is closed.
  static File temporary_beside(const std::string& path);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  uint64_t size() const;
  /// Whether a process has claimed it, and has not let go.
  bool is_being_written() const;
  /// Returns false if the file ends first.
  bool read_at(uint64_t offset, std::span<uint8_t> into) const;
  void write_at(uint64_t offset, ByteSpan bytes);
  /// Says that a hole is about to be written. Where the file system can allocate it at once, the writes are quicker.
  void expect_writes(Range hole);
  void truncate(uint64_t size);
  /// Waits until the data is on the disk.
  void sync();
  void close();

  /// Part of a file as memory. Stores reach the file even if the process is killed.
  class Mapping {
   public:
    Mapping() = default;
    /// The space is allocated first, as a store to a hole in a full file system would end the process.
    Mapping(File& file, uint64_t offset, size_t size);
    Mapping(Mapping&& other) noexcept;
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();
    std::span<uint8_t> bytes() const { return bytes_; }
    /// Comes before File::sync().
    void sync() const;

   private:
    std::span<uint8_t> bytes_;
  };

 private:
  /// What the system calls an open file by. Only the implementation knows what is in it.
  enum class NativeHandle : intptr_t { none = -1 };

  File(NativeHandle handle, const std::string& path);
  bool take_lock() const;
  bool is_still_ours() const;
  void require_writable_up_to(uint64_t end) const;
  [[noreturn]] void fail(std::string_view action, int system_error) const;

  NativeHandle handle_ = NativeHandle::none;
  std::string path_;
  std::pair<uint64_t, uint64_t> identity_;  ///< The file system, and the file within it.
};

/// Nothing if the path is not a readable regular file.
std::optional<std::string> read_whole_file(const std::string& path);
void write_whole_file(const std::string& path, std::string_view content);
/// It fails in silence.
void remove_file(const std::string& path);

}  // namespace clr
