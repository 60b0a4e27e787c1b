#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "trace/error.hpp"
#include "trace/hash.hpp"
#include "trace/os/descriptor_posix.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// A template, because the handle's type is private to File.
template <class NativeHandle>
int descriptor_of(NativeHandle handle) {
  return static_cast<int>(handle);
}

int open_aside(const std::string& path, int flags) {
  return os::move_aside(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0600));
}

/// A name that no other process makes, on this machine or on another that shares the folder.
std::string unique_name_beside(const std::string& path) {
  static std::atomic<uint64_t> made{0};
  const uint64_t count = made++;
  std::array<uint64_t, 4> seed{static_cast<uint64_t>(getpid()), count,
                               static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count())};
  [[maybe_unused]] const ssize_t drawn = getrandom(&seed[3], sizeof seed[3], GRND_NONBLOCK);
  const uint64_t number = hash_of({reinterpret_cast<const uint8_t*>(seed.data()), sizeof seed}).low;
  return formatted("{}.clreplay-{:016x}.part", path.substr(0, path.rfind('/') + 1), number);
}

}  // namespace

int os::move_aside(int descriptor) {
  constexpr int out_of_the_way = 700;
  if (descriptor < 0) return descriptor;
  int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, out_of_the_way);
  if (moved < 0) moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(descriptor);
  return moved;
}

File::File(NativeHandle handle, const std::string& path) : handle_(handle) {
  const int error = errno;
  path_ = path;
  const int descriptor = descriptor_of(handle);
  if (descriptor < 0) fail("open", error);
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor);
    throw Error(formatted("{} is {}", path_, S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"));
  }
  identity_ = {status.st_dev, status.st_ino};
}

File File::open_to_read(const std::string& path) { return {NativeHandle{open_aside(path, O_RDONLY)}, path}; }

// A file system without locks cannot tell of another writer. The last one may have removed the file before letting go.
bool File::take_lock() const {
  struct stat named {};
  return (flock(descriptor_of(handle_), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
         stat(path_.c_str(), &named) == 0 && identity_ == std::pair<uint64_t, uint64_t>(named.st_dev, named.st_ino);
}

std::optional<File> File::claim(const std::string& path) {
  const int created = open_aside(path, O_RDWR | O_CREAT | O_EXCL);
  const bool existed = created < 0 && errno == EEXIST;
  File file(NativeHandle{existed ? open_aside(path, O_RDWR | O_CREAT) : created}, path);
  if (!file.take_lock() || file.size() != 0) return std::nullopt;
  if (struct stat status{}; existed && fstat(descriptor_of(file.handle_), &status) == 0) {
    if (status.st_uid != geteuid()) return std::nullopt;
    fchmod(descriptor_of(file.handle_), 0600);
  }
  return file;
}

std::optional<File> File::claim_with(const std::string& path, ByteSpan start) {
  const size_t slash = path.rfind('/');
  const int nameless = open_aside(slash == std::string::npos ? "." : path.substr(0, slash + 1), O_RDWR | O_TMPFILE);
  if (nameless >= 0) {
    File file(NativeHandle{nameless}, path);
    flock(nameless, LOCK_EX);
    file.write_at(0, start);
    if (linkat(AT_FDCWD, formatted("/proc/self/fd/{}", nameless).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) ==
        0)
      return file;
  }
  return claim(path);
}

std::optional<File> File::open_to_update(const std::string& path) {
  File file(NativeHandle{open_aside(path, O_RDWR)}, path);
  if (!file.take_lock()) return std::nullopt;
  return file;
}

File File::draft_of(const std::string& path, std::string& draft_path) {
  draft_path = unique_name_beside(path);
  return {NativeHandle{open_aside(draft_path, O_RDWR | O_CREAT | O_EXCL)}, path};
}

File File::temporary_beside(const std::string& path) {
  const std::string name = unique_name_beside(path);
  File file(NativeHandle{open_aside(name, O_RDWR | O_CREAT | O_EXCL)}, "a temporary file beside " + path);
  unlink(name.c_str());
  return file;
}

bool File::is_being_written() const {
  return flock(descriptor_of(handle_), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void File::close() {
  if (is_still_ours()) ::close(descriptor_of(handle_));
  handle_ = NativeHandle::none;
}

// An application may close every descriptor, and get ours back for a file of its own.
bool File::is_still_ours() const {
  struct stat status {};
  return handle_ != NativeHandle::none && fstat(descriptor_of(handle_), &status) == 0 &&
         identity_ == std::pair<uint64_t, uint64_t>(status.st_dev, status.st_ino);
}

void File::fail(std::string_view action, int system_error) const {
  throw Error(formatted("cannot {} {}: {}", action, path_, std::strerror(system_error)));
}

void File::require_writable_up_to(uint64_t end) const {
  if (!is_still_ours()) throw Error(formatted("cannot write {}: the application has closed it", path_));
  // Writing past the limit raises SIGXFSZ, which would kill the recorded application.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur) fail("write", EFBIG);
}

uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_of(handle_), &status) != 0) fail("examine", errno);
  return static_cast<uint64_t>(status.st_size);
}

bool File::read_at(uint64_t offset, std::span<uint8_t> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(descriptor_of(handle_), into.data(), into.size(), static_cast<off_t>(offset));
    if (got == 0) return false;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail("read", errno);
    into = into.subspan(static_cast<size_t>(got));
    offset += static_cast<uint64_t>(got);
  }
  return true;
}

void File::write_at(uint64_t offset, ByteSpan bytes) {
  require_writable_up_to(offset + bytes.size());
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_of(handle_), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("write", errno);
    bytes = bytes.subspan(static_cast<size_t>(written));
    offset += static_cast<uint64_t>(written);
  }
}

void File::expect_writes(Range hole) {
  require_writable_up_to(hole.end);
  fallocate(descriptor_of(handle_), 0, static_cast<off_t>(hole.begin), static_cast<off_t>(hole.size()));
}

void File::truncate(uint64_t size) {
  require_writable_up_to(size);
  if (ftruncate(descriptor_of(handle_), static_cast<off_t>(size)) != 0) fail("shorten", errno);
}

void File::sync() {
  if (fdatasync(descriptor_of(handle_)) != 0) fail("write", errno);
}

File::Mapping::Mapping(File& file, uint64_t offset, size_t size) {
  file.require_writable_up_to(offset + size);
  int error = EINTR;
  while (error == EINTR)
    error = posix_fallocate(descriptor_of(file.handle_), static_cast<off_t>(offset), static_cast<off_t>(size));
  if (error != 0) file.fail("write", error);
  void* address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_of(file.handle_), static_cast<off_t>(offset));
  if (address == MAP_FAILED) file.fail("map", errno);
  // A forked child must neither write here nor keep the file's lock alive.
  madvise(address, size, MADV_DONTFORK);
  bytes_ = {static_cast<uint8_t*>(address), size};
}

File::Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

// File::sync() writes it too.
void File::Mapping::sync() const {}

void remove_file(const std::string& path) { unlink(path.c_str()); }

}  // namespace clr
