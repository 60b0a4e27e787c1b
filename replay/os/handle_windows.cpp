#include "replay/os/handle_windows.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <mutex>

#include "replay/os/this_process.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

constexpr DWORD pipe_size = 256U << 10;
constexpr DWORD shared_with_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// One read or write, which may go on after its call has returned.
class Transfer {
 public:
  explicit Transfer(const Handle& channel) : pipe_(handle_of(channel)) { state_.hEvent = handle_of(done_); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { cancel(); }

  void read(std::span<uint8_t> into) { started(ReadFile(pipe_, into.data(), size_of(into), nullptr, &state_)); }
  void write(ByteSpan bytes) { started(WriteFile(pipe_, bytes.data(), size_of(bytes), nullptr, &state_)); }
  HANDLE event() const { return state_.hEvent; }
  bool is_under_way() const { return is_started_ && WaitForSingleObject(event(), 0) == WAIT_TIMEOUT; }
  bool is_closed() const { return error_ != 0 && error_ != ERROR_OPERATION_ABORTED; }

  size_t finish() {
    DWORD moved = 0;
    if (is_started_ && GetOverlappedResult(pipe_, &state_, &moved, TRUE) == 0) error_ = GetLastError();
    is_started_ = false;
    return moved;
  }
  /// Only a read loses nothing by it.
  size_t cancel() {
    if (is_under_way()) CancelIoEx(pipe_, &state_);
    return finish();
  }

 private:
  static DWORD size_of(ByteSpan bytes) { return static_cast<DWORD>(std::min<size_t>(bytes.size(), pipe_size)); }
  void started(BOOL result) {
    is_started_ = result != 0 || GetLastError() == ERROR_IO_PENDING;
    error_ = is_started_ ? 0 : GetLastError();
  }

  HANDLE pipe_;
  Handle done_ = created(CreateEventW(nullptr, TRUE, FALSE, nullptr), "an event");
  OVERLAPPED state_{};
  bool is_started_ = false;
  DWORD error_ = 0;
};

/// exchange() leaves its write under way, from a copy of the bytes.
struct WriteBehind {
  explicit WriteBehind(const Handle& channel) : transfer(channel) {}
  Bytes bytes;
  Transfer transfer;
};

std::shared_ptr<void> mapped(const Handle& memory, size_t size, DWORD access) {
  void* view = MapViewOfFile(handle_of(memory), access, 0, 0, size);
  if (view == nullptr) return nullptr;
  return {view, UnmapViewOfFile};
}

Handle open_to_append(const std::string& path, DWORD flags) {
  return created(CreateFileW(long_path(path).c_str(), GENERIC_READ | FILE_APPEND_DATA, shared_with_all, nullptr,
                             OPEN_ALWAYS, flags, nullptr),
                 path);
}

std::string unique_name() {
  static std::atomic<uint64_t> made{0};
  return formatted("clreplay-{}-{}-{}", GetCurrentProcessId(), GetTickCount64(), made++);
}

}  // namespace

Handle created(HANDLE handle, std::string_view what) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE)
    throw Error(formatted("cannot create {}: {}", what, error_text()));
  return Handle(HandleToLong(handle));
}

Handle duplicate(HANDLE handle, bool is_inherited) {
  HANDLE copy = nullptr;
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE ||
      DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, is_inherited ? TRUE : FALSE,
                      DUPLICATE_SAME_ACCESS) == 0)
    return Handle();
  return Handle(HandleToLong(copy));
}

Handle::~Handle() {
  under_way.reset();
  if (native_ != -1) CloseHandle(handle_of(*this));
}

Handle inherited_handle(size_t place) {
  const std::vector<std::string> numbers = split(environment_variable(handles_variable), ',');
  Handle handle(place < numbers.size() ? std::stoi(numbers[place]) : -1);
  SetHandleInformation(handle_of(handle), HANDLE_FLAG_INHERIT, 0);
  return handle;
}

Handle standard_error() { return duplicate(GetStdHandle(STD_ERROR_HANDLE), false); }

std::pair<Handle, Handle> take_standard_streams() {
  std::pair taken(duplicate(GetStdHandle(STD_INPUT_HANDLE), false), duplicate(GetStdHandle(STD_OUTPUT_HANDLE), false));
  _dup2(_fileno(stderr), _fileno(stdout));
  return taken;
}

Handle open_log(const std::string& path) { return open_to_append(path, 0); }
Handle open_temporary_log(const std::string& folder) {
  return open_to_append(folder + "/" + unique_name(), FILE_FLAG_DELETE_ON_CLOSE);
}

std::string read_log(const Handle& log, uint64_t most_bytes) {
  LARGE_INTEGER size{};
  GetFileSizeEx(handle_of(log), &size);
  std::string text(std::min<uint64_t>(size.QuadPart, most_bytes), '\0');
  OVERLAPPED from_start{};
  DWORD count = 0;
  if (!text.empty()) ReadFile(handle_of(log), text.data(), static_cast<DWORD>(text.size()), &count, &from_start);
  text.resize(count);
  // The C library ends its lines in two characters.
  std::erase(text, '\r');
  return text;
}

void empty_log(const Handle& log) {
  const Handle writable =
      created(ReOpenFile(handle_of(log), GENERIC_WRITE, shared_with_all, 0), "a way to empty a log");
  if (SetEndOfFile(handle_of(writable)) == 0) throw Error("cannot empty a log: " + error_text());
}

// The pipe has one instance, which is taken at once, so no other process can connect in the child's place.
std::pair<Handle, Handle> make_channel() {
  const std::wstring name = LR"(\\.\pipe\)" + wide(unique_name());
  Handle own =
      created(CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                               PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_size, pipe_size, 0, nullptr),
              "a pipe");
  return {std::move(own),
          created(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr),
                  "a pipe")};
}

size_t receive(const Handle& channel, std::span<uint8_t> into) {
  Transfer transfer(channel);
  transfer.read(into);
  return transfer.finish();
}

bool send(const Handle& channel, ByteSpan bytes) {
  for (Transfer transfer(channel); !bytes.empty();) {
    transfer.write(bytes);
    bytes = bytes.subspan(transfer.finish());
    if (transfer.is_closed()) return false;
  }
  return true;
}

void finish_sending(const Handle& channel) { DisconnectNamedPipe(handle_of(channel)); }
void finish_receiving(const Handle& channel) { DisconnectNamedPipe(handle_of(channel)); }

bool wait_for_bytes(const Handle& channel, std::chrono::milliseconds patience) {
  // A read of nothing ends when there is something to read.
  Transfer transfer(channel);
  uint8_t unused = 0;
  transfer.read({&unused, 0});
  if (transfer.is_under_way()) WaitForSingleObject(transfer.event(), static_cast<DWORD>(patience.count()));
  return !transfer.is_under_way();
}

Exchanged exchange(const Handle& channel, ByteSpan bytes, std::span<uint8_t> into, std::chrono::milliseconds patience) {
  if (!channel.under_way) channel.under_way = std::make_shared<WriteBehind>(channel);
  auto& [copy, writing] = *static_cast<WriteBehind*>(channel.under_way.get());
  Exchanged result;
  if (!bytes.empty() && !writing.is_under_way()) {
    writing.finish();
    result.sent = std::min<size_t>(bytes.size(), pipe_size);
    copy.assign(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(result.sent));
    writing.write(copy);
  }
  Transfer reading(channel);
  reading.read(into);
  const std::array events{reading.event(), writing.event()};
  if (result.sent == 0 && reading.is_under_way())
    WaitForMultipleObjects(bytes.empty() ? 1 : 2, events.data(), FALSE, static_cast<DWORD>(patience.count()));
  result.received = reading.cancel();
  result.is_closed = reading.is_closed();
  return result;
}

std::pair<Handle, std::shared_ptr<const void>> make_shared_memory(size_t size) {
  Handle memory =
      created(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, static_cast<DWORD>(size), nullptr),
              "shared memory");
  const auto view = mapped(memory, size, FILE_MAP_READ);
  if (!view) throw Error("cannot map shared memory: " + error_text());
  return {std::move(memory), view};
}

std::shared_ptr<void> map_shared_memory(const Handle& memory, size_t size) {
  return mapped(memory, size, FILE_MAP_WRITE);
}

}  // namespace clr::os
