#include <algorithm>
#include <atomic>
#include <chrono>

#include "trace/error.hpp"
#include "trace/hash.hpp"
#include "trace/os/api_windows.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Locks are binding here, so the one that marks a writer is on a byte that no file reaches.
constexpr uint64_t locked_byte = uint64_t{1} << 62;
constexpr size_t largest_transfer = 1U << 30;
constexpr DWORD read_and_write = GENERIC_READ | GENERIC_WRITE;

/// A template, because the handle's type is private to File.
template <class NativeHandle>
HANDLE handle_of(NativeHandle handle) {
  return reinterpret_cast<HANDLE>(handle);
}

/// Others may read, write, rename and remove it meanwhile, as on other systems.
intptr_t open_shared(const std::string& path, DWORD access, DWORD creation, DWORD flags = 0) {
  return reinterpret_cast<intptr_t>(CreateFileW(os::long_path(path).c_str(), access,
                                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                                creation, flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

OVERLAPPED at(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

/// Returns false if another holds it. A file system without locks cannot tell of one.
bool lock(HANDLE file, DWORD flags) {
  OVERLAPPED place = at(locked_byte);
  return LockFileEx(file, flags | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) != 0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

std::string unique_name_beside(const std::string& path) {
  static std::atomic<uint64_t> made{0};
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string seed = formatted("{} {} {} {}", GetCurrentProcessId(), made++, now, GetTickCount64());
  return formatted("{}.clreplay-{:016x}.part", path.substr(0, path.find_last_of("/\\:") + 1),
                   hash_of(bytes_of(seed)).low);
}

int last_error() { return static_cast<int>(GetLastError()); }

}  // namespace

File::File(NativeHandle handle, const std::string& path) : handle_(handle) {
  const int error = last_error();
  path_ = path;
  if (handle == NativeHandle::none) fail("open", error);
  BY_HANDLE_FILE_INFORMATION status{};
  GetFileInformationByHandle(handle_of(handle), &status);
  const bool is_folder = (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (!is_folder && GetFileType(handle_of(handle)) == FILE_TYPE_DISK) return;
  close();
  throw Error(formatted("{} is {}", path_, is_folder ? "a folder" : "not a regular file"));
}

File File::open_to_read(const std::string& path) {
  return {NativeHandle{open_shared(path, GENERIC_READ, OPEN_EXISTING)}, path};
}

bool File::take_lock() const { return lock(handle_of(handle_), LOCKFILE_EXCLUSIVE_LOCK); }

std::optional<File> File::claim(const std::string& path) {
  File file(NativeHandle{open_shared(path, read_and_write, OPEN_ALWAYS)}, path);
  if (!file.take_lock() || file.size() != 0) return std::nullopt;
  return file;
}

std::optional<File> File::claim_with(const std::string& path, ByteSpan start) {
  std::string draft;
  File file = draft_of(path, draft);
  file.take_lock();
  file.write_at(0, start);
  if (MoveFileExW(os::long_path(draft).c_str(), os::long_path(path).c_str(), 0) != 0) return file;
  file.close();
  remove_file(draft);
  return claim(path);
}

std::optional<File> File::open_to_update(const std::string& path) {
  File file(NativeHandle{open_shared(path, read_and_write, OPEN_EXISTING)}, path);
  if (!file.take_lock()) return std::nullopt;
  return file;
}

File File::draft_of(const std::string& path, std::string& draft_path) {
  draft_path = unique_name_beside(path);
  return {NativeHandle{open_shared(draft_path, read_and_write, CREATE_NEW)}, path};
}

File File::temporary_beside(const std::string& path) {
  const std::string label = "a temporary file beside " + path;
  return {NativeHandle{open_shared(unique_name_beside(path), read_and_write, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE)},
          label};
}

bool File::is_being_written() const {
  if (!lock(handle_of(handle_), 0)) return true;
  OVERLAPPED place = at(locked_byte);
  UnlockFileEx(handle_of(handle_), 0, 1, 0, &place);
  return false;
}

void File::close() {
  if (handle_ != NativeHandle::none) CloseHandle(handle_of(handle_));
  handle_ = NativeHandle::none;
}

void File::fail(std::string_view action, int system_error) const {
  throw Error(formatted("cannot {} {}: {}", action, path_, os::error_text(system_error)));
}

uint64_t File::size() const {
  LARGE_INTEGER size{};
  if (GetFileSizeEx(handle_of(handle_), &size) == 0) fail("examine", last_error());
  return size.QuadPart;
}

bool File::read_at(uint64_t offset, std::span<uint8_t> into) const {
  for (DWORD got = 0; !into.empty(); offset += got, into = into.subspan(got)) {
    OVERLAPPED place = at(offset);
    const auto wanted = static_cast<DWORD>(std::min(into.size(), largest_transfer));
    if (ReadFile(handle_of(handle_), into.data(), wanted, &got, &place) == 0 && GetLastError() != ERROR_HANDLE_EOF)
      fail("read", last_error());
    if (got == 0) return false;
  }
  return true;
}

void File::write_at(uint64_t offset, ByteSpan bytes) {
  for (DWORD written = 0; !bytes.empty(); offset += written, bytes = bytes.subspan(written)) {
    OVERLAPPED place = at(offset);
    const auto wanted = static_cast<DWORD>(std::min(bytes.size(), largest_transfer));
    if (WriteFile(handle_of(handle_), bytes.data(), wanted, &written, &place) == 0) fail("write", last_error());
  }
}

void File::expect_writes(Range) {}

void File::truncate(uint64_t size) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  if (SetFileInformationByHandle(handle_of(handle_), FileEndOfFileInfo, &end, sizeof end) == 0)
    fail("shorten", last_error());
}

// That leaves out what was stored through a view, which Mapping::sync() writes first.
void File::sync() {
  if (FlushFileBuffers(handle_of(handle_)) != 0) return;
  HANDLE writable =
      ReOpenFile(handle_of(handle_), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0);
  const int error = FlushFileBuffers(writable) != 0 ? 0 : last_error();
  CloseHandle(writable);
  if (error != 0) fail("write", error);
}

// Making the section lengthens the file, and allocates the space.
File::Mapping::Mapping(File& file, uint64_t offset, size_t size) {
  const OVERLAPPED start = at(offset);
  const OVERLAPPED end = at(offset + size);
  HANDLE section =
      CreateFileMappingW(handle_of(file.handle_), nullptr, PAGE_READWRITE, end.OffsetHigh, end.Offset, nullptr);
  if (section == nullptr) file.fail("write", last_error());
  void* address = MapViewOfFile(section, FILE_MAP_WRITE, start.OffsetHigh, start.Offset, size);
  const int error = last_error();
  CloseHandle(section);
  if (address == nullptr) file.fail("map", error);
  bytes_ = {static_cast<uint8_t*>(address), size};
}

File::Mapping::~Mapping() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

void File::Mapping::sync() const { FlushViewOfFile(bytes_.data(), bytes_.size()); }

void remove_file(const std::string& path) { DeleteFileW(os::long_path(path).c_str()); }

}  // namespace clr
