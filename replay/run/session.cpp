#include "replay/run/session.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "replay/run/interrupt.hpp"
#include "replay/run/wrapper.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Steady = std::chrono::steady_clock;

constexpr size_t batch_size = 128U << 10;
constexpr int poll_milliseconds = 50;
constexpr uint64_t longest_text = 64U << 20;
constexpr size_t crash_log_size = 4000;

Descriptor checked(int descriptor, std::string_view what) {
  if (descriptor < 0) throw Error(formatted("cannot create {}: {}", what, std::strerror(errno)));
  return Descriptor(descriptor);
}

Descriptor create(const std::string& path) {
  return checked(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600), path);
}

/// The list without the recorder, which a user may have left set up in the shell.
std::optional<std::string> without_recorder(const char* variable) {
  std::string list = environment_variable(variable);
  if (std::string_view(variable) == "LD_PRELOAD") std::replace(list.begin(), list.end(), ' ', ':');
  std::vector<std::string> libraries = split(list, ':');
  std::erase_if(libraries, [](const std::string& library) { return contains(library, "libclrecord.so"); });
  return libraries.empty() ? std::nullopt : std::optional(joined(libraries, ":"));
}

std::string read_log(const std::string& path) {
  const File file = File::open_to_read(path);
  std::string text(std::min(file.size(), longest_text), '\0');
  file.read_at(0, {reinterpret_cast<uint8_t*>(text.data()), text.size()});
  return text;
}

}  // namespace

Session::Session(const Driver& driver, std::optional<size_t> device, SessionOptions options)
    : options_(std::move(options)) {
  // Every loader understands a folder of .icd files, so the worker's has just this driver.
  std::filesystem::create_directory(scratch_.file("vendors"));
  write_whole_file(scratch_.file("vendors/driver.icd"), driver.library + "\n");
  Launching launching{{installed_path(CLR_WORKER), device ? std::to_string(*device) : "list", scratch_.path()},
                      driver.environment,
                      {},
                      true};
  launching.arguments.insert(launching.arguments.end(), options_.traces.begin(), options_.traces.end());
  launching.environment.insert({{"OCL_ICD_VENDORS", scratch_.file("vendors/")},
                                {"OCL_ICD_FILENAMES", std::nullopt},
                                {"OPENCL_LAYERS", without_recorder("OPENCL_LAYERS")},
                                {"LD_PRELOAD", without_recorder("LD_PRELOAD")}});

  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  channel_ = checked(ends[0], "a socket");
  const Descriptor workers_end(ends[1]);
  const Descriptor shared = checked(memfd_create("progress", MFD_CLOEXEC), "shared memory");
  void* page = ftruncate(shared.get(), sizeof(WorkerProgress)) == 0
                   ? mmap(nullptr, sizeof(WorkerProgress), PROT_READ, MAP_SHARED, shared.get(), 0)
                   : MAP_FAILED;
  if (page == MAP_FAILED) throw Error(formatted("cannot map shared memory: {}", std::strerror(errno)));
  progress_ = static_cast<WorkerProgress*>(page);
  const Descriptor input = create(scratch_.file("input"));
  const Descriptor output = create(scratch_.file("output"));
  const Descriptor errors = create(scratch_.file("errors"));
  launching.descriptors = {{STDIN_FILENO, input.get()},
                           {STDOUT_FILENO, output.get()},
                           {STDERR_FILENO, errors.get()},
                           {channel_descriptor, workers_end.get()},
                           {progress_descriptor, shared.get()}};
  if (options_.wrapper != nullptr && *options_.wrapper) {
    wrapped_ = std::make_unique<WrappedLaunch>(*options_.wrapper, launching);
    options_.timeout = std::numeric_limits<double>::infinity();
  }
  worker_.emplace(launching);
  if (options_.on_time) append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::timing}));
}

Session::~Session() {
  worker_.reset();
  munmap(progress_, sizeof(WorkerProgress));
}

void Session::send(Step step) {
  if (stop_) return;
  if (auto* queue = step.as<CreateQueue>(); queue != nullptr && options_.on_time)
    queue->properties |= CL_QUEUE_PROFILING_ENABLE;
  MessageHeader header{MessageKind::step, 0, step.number};
  const size_t start = outgoing_.size();
  append_bytes(outgoing_, raw_bytes(header));
  if (step.is_bare()) {
    append_bytes(outgoing_, encoder_.encode_command(step.command));
  } else {
    for (const Record& record : records_of(std::move(step))) append_bytes(outgoing_, encoder_.encode(record));
  }
  header.size = outgoing_.size() - start - sizeof header;
  std::memcpy(&outgoing_[start], &header, sizeof header);
  if (outgoing_.size() >= batch_size) exchange([this] { return outgoing_.empty(); });
}

bool Session::drain() {
  if (stop_) return false;
  append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::drain}));
  drained_ = false;
  exchange([this] { return drained_; });
  return !stop_;
}

void Session::finish_wrapped() {
  shutdown(channel_.get(), SHUT_WR);
  WrappedLaunch::wait(*worker_);
}

void Session::exchange(const std::function<bool()>& done) {
  uint64_t ticks = progress_->ticks;
  Steady::time_point last_tick = Steady::now();
  while (!stop_ && !done()) {
    throw_if_interrupted();
    pollfd ready{channel_.get(), static_cast<short>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
    const bool quiet = poll(&ready, 1, poll_milliseconds) == 0;
    // A child of the driver can keep the socket open after the worker has gone.
    const bool gone = quiet && worker_->poll();
    if (((ready.revents & ~POLLOUT) != 0 || gone) && !receive() && (gone || errno != EAGAIN)) return worker_died();
    if ((ready.revents & POLLOUT) != 0) {
      const ssize_t count =
          ::send(channel_.get(), &outgoing_[sent_], outgoing_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
      sent_ += static_cast<size_t>(std::max<ssize_t>(count, 0));
      if (sent_ == outgoing_.size()) outgoing_.resize(sent_ = 0);
    }
    if (options_.on_progress) options_.on_progress(blamed());
    if (const uint64_t now = progress_->ticks; now != ticks) {
      ticks = now;
      last_tick = Steady::now();
    } else if (!stop_ && std::chrono::duration<double>(Steady::now() - last_tick).count() > options_.timeout) {
      worker_->kill();
      stop_ = Stop{StopKind::hung, blamed(), formatted("it did not finish within {} s", options_.timeout), {}};
    }
  }
}

bool Session::receive() {
  std::array<uint8_t, 256U << 10> buffer;
  errno = 0;
  const ssize_t count = recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) return false;
  append_bytes(incoming_, {buffer.data(), static_cast<size_t>(count)});
  size_t used = 0;
  for (MessageHeader header; !stop_ && incoming_.size() - used >= sizeof header; used += sizeof header + header.size) {
    std::memcpy(&header, &incoming_[used], sizeof header);
    if (header.size > incoming_.size() - used - sizeof header) break;
    handle(header, ByteSpan(incoming_).subspan(used + sizeof header, header.size));
  }
  incoming_.erase(incoming_.begin(), incoming_.begin() + static_cast<ptrdiff_t>(used));
  return true;
}

void Session::handle(const MessageHeader& header, ByteSpan body) {
  if (header.kind == MessageKind::lack) throw LackAt(header.command, std::string(chars_of(body)));
  if (header.kind == MessageKind::error) throw Error(std::string(chars_of(body)));
  if (header.kind == MessageKind::drained) drained_ = true;
  if (header.kind == MessageKind::chunk && body.size() > sizeof(Hash) && options_.on_chunk) {
    Hash name;
    std::memcpy(&name, body.data(), sizeof name);
    options_.on_chunk(name, body.subspan(sizeof name));
  }
  if (CommandTime time; header.kind == MessageKind::timing && body.size() == sizeof time && options_.on_time) {
    std::memcpy(&time, body.data(), sizeof time);
    options_.on_time(time);
  }
  if (header.kind != MessageKind::record) return;
  Record record = decoder_.decode(body);
  if (auto* stop = std::get_if<Stop>(&record)) {
    stop_ = std::move(*stop);
  } else if (options_.on_record) {
    options_.on_record(std::move(record));
  }
}

void Session::worker_died() {
  if (wrapped_) wrapped_->check_early_end(*worker_, blamed(), diagnostics());
  // The socket closes a moment before the process has ended, or because a kernel overwrote the worker's memory.
  for (int tries = 0; tries < 2000 && !worker_->poll(); ++tries) usleep(1000);
  worker_->kill();
  std::string log = diagnostics();
  if (log.size() > crash_log_size) log.erase(0, log.size() - crash_log_size);
  stop_ = Stop{StopKind::crashed, blamed(), "the driver's process " + worker_->wait().text(), std::move(log)};
}

std::string Session::take_diagnostics() {
  std::string text = diagnostics();
  if (!text.empty()) std::filesystem::resize_file(scratch_.file("errors"), 0);
  return text;
}

std::string Session::output() const { return read_log(scratch_.file("output")); }
std::string Session::diagnostics() const { return read_log(scratch_.file("errors")); }

}  // namespace clr
