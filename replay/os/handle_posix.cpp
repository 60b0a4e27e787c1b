#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "replay/os/handle.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

Handle created(int descriptor, std::string_view what) {
  if (descriptor < 0) throw Error(formatted("cannot create {}: {}", what, std::strerror(errno)));
  return Handle(descriptor);
}

size_t moved_bytes(ssize_t result) { return static_cast<size_t>(std::max<ssize_t>(result, 0)); }

std::shared_ptr<void> mapped(const Handle& memory, size_t size, int protection) {
  void* view = mmap(nullptr, size, protection, MAP_SHARED, memory.native(), 0);
  if (view == MAP_FAILED) return nullptr;
  return {view, [size](void* bytes) { munmap(bytes, size); }};
}

}  // namespace

Handle::~Handle() {
  if (native_ >= 0) close(native_);
}

Handle inherited_handle(size_t place) {
  Handle handle(STDERR_FILENO + 1 + static_cast<int>(place));
  fcntl(handle.native(), F_SETFD, FD_CLOEXEC);
  return handle;
}

Handle standard_error() { return Handle(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)); }

std::pair<Handle, Handle> take_standard_streams() {
  const auto take = [](int stream) {
    return created(fcntl(stream, F_DUPFD_CLOEXEC, 0), "a copy of a standard stream");
  };
  std::pair taken(take(STDIN_FILENO), take(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return taken;
}

Handle open_log(const std::string& path) {
  return created(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600), path);
}

Handle open_temporary_log(const std::string& folder) {
  std::string path = folder + "/clreplay-XXXXXX";
  Handle log = created(mkostemp(path.data(), O_APPEND | O_CLOEXEC), "a file in " + folder);
  unlink(path.c_str());
  return log;
}

std::string read_log(const Handle& log, uint64_t most_bytes) {
  struct stat status {};
  fstat(log.native(), &status);
  std::string text(std::min(static_cast<uint64_t>(status.st_size), most_bytes), '\0');
  text.resize(moved_bytes(pread(log.native(), text.data(), text.size(), 0)));
  return text;
}

void empty_log(const Handle& log) {
  if (ftruncate(log.native(), 0) != 0) throw Error(formatted("cannot empty a log: {}", std::strerror(errno)));
}

std::pair<Handle, Handle> make_channel() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {created(ends[0], "a socket"), Handle(ends[1])};
}

size_t receive(const Handle& channel, std::span<uint8_t> into) {
  return moved_bytes(TEMP_FAILURE_RETRY(read(channel.native(), into.data(), into.size())));
}

bool send(const Handle& channel, ByteSpan bytes) {
  while (!bytes.empty()) {
    ssize_t count = ::send(channel.native(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ENOTSOCK) count = write(channel.native(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes = bytes.subspan(moved_bytes(count));
  }
  return true;
}

void finish_sending(const Handle& channel) { shutdown(channel.native(), SHUT_WR); }
void finish_receiving(const Handle& channel) { shutdown(channel.native(), SHUT_RD); }

bool wait_for_bytes(const Handle& channel, std::chrono::milliseconds patience) {
  pollfd ready{channel.native(), POLLIN, 0};
  return poll(&ready, 1, static_cast<int>(patience.count())) > 0;
}

Exchanged exchange(const Handle& channel, ByteSpan bytes, std::span<uint8_t> into, std::chrono::milliseconds patience) {
  pollfd ready{channel.native(), static_cast<short>(bytes.empty() ? POLLIN : POLLIN | POLLOUT), 0};
  poll(&ready, 1, static_cast<int>(patience.count()));
  Exchanged result;
  if ((ready.revents & ~POLLOUT) != 0) {
    const ssize_t count = recv(channel.native(), into.data(), into.size(), MSG_DONTWAIT);
    result = {.received = moved_bytes(count), .is_closed = count == 0 || (count < 0 && errno != EAGAIN)};
  }
  if ((ready.revents & POLLOUT) != 0)
    result.sent = moved_bytes(::send(channel.native(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  return result;
}

std::pair<Handle, std::shared_ptr<const void>> make_shared_memory(size_t size) {
  Handle memory = created(memfd_create("clreplay", MFD_CLOEXEC | MFD_ALLOW_SEALING), "shared memory");
  const auto view =
      ftruncate(memory.native(), static_cast<off_t>(size)) == 0 ? mapped(memory, size, PROT_READ) : nullptr;
  if (!view) throw Error(formatted("cannot map shared memory: {}", std::strerror(errno)));
  // A child that shortened it would have this process killed.
  fcntl(memory.native(), F_ADD_SEALS, F_SEAL_SHRINK);
  return {std::move(memory), view};
}

std::shared_ptr<void> map_shared_memory(const Handle& memory, size_t size) {
  return mapped(memory, size, PROT_READ | PROT_WRITE);
}

}  // namespace clr::os
