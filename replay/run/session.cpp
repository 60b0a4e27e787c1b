#include "replay/run/session.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "replay/os/interrupt.hpp"
#include "replay/run/sandbox_control.hpp"
#include "replay/run/wrapper.hpp"
#include "replay/sandbox/plug_ins.hpp"
#include "replay/sandbox/policy.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Steady = std::chrono::steady_clock;

constexpr size_t batch_size = 128U << 10;
constexpr int poll_milliseconds = 50;
constexpr uint64_t longest_text = 64U << 20;
/// A program's binary comes in one.
constexpr uint64_t longest_message = limits::binary_bytes.most + chunk_size;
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

std::string read_log(const Descriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  std::string text(std::min(static_cast<uint64_t>(status.st_size), longest_text), '\0');
  text.resize(static_cast<size_t>(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0)));
  return text;
}

void refuse_plug_ins(const Step& step) {
  const auto* build = step.as<Build>();
  const auto* link = step.as<Link>();
  if (build == nullptr && link == nullptr) return;
  const std::string option = plug_in_option(build != nullptr ? build->options : link->options);
  if (option.empty()) return;
  throw Error(formatted(
      "the build of program {} has the option {}, which can make a compiler load other code; --drop-flags removes an "
      "option, and for a trace that you trust, --no-sandbox allows it",
      build != nullptr ? build->program : link->id, option));
}

}  // namespace

Session::Session(const Driver& driver, std::optional<size_t> device, SessionOptions options)
    : driver_(driver),
      device_(device),
      options_(std::move(options)),
      is_confined_(is_sandboxed() && options_.purpose != Purpose::unconfined) {
  // Every loader understands a folder of .icd files, so the worker's has just this driver.
  std::filesystem::create_directory(scratch_.file("vendors"));
  write_whole_file(scratch_.file("vendors/driver.icd"), driver.library + "\n");
  Launching launching{
      {installed_path(CLR_WORKER), device ? formatted("{}/{}", *device, driver.devices) : "list", scratch_.path()},
      driver.environment,
      {},
      true};
  launching.arguments.insert(launching.arguments.end(), options_.traces.begin(), options_.traces.end());
  launching.environment.insert({{"OCL_ICD_VENDORS", scratch_.file("vendors/")},
                                {"OCL_ICD_FILENAMES", std::nullopt},
                                {"OPENCL_LAYERS", without_recorder("OPENCL_LAYERS")},
                                {"LD_PRELOAD", without_recorder("LD_PRELOAD")}});

  prepare_folders(launching);

  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  channel_ = checked(ends[0], "a socket");
  const Descriptor workers_end(ends[1]);
  const Descriptor shared = checked(memfd_create("progress", MFD_CLOEXEC | MFD_ALLOW_SEALING), "shared memory");
  void* page = ftruncate(shared.get(), sizeof(WorkerProgress)) == 0
                   ? mmap(nullptr, sizeof(WorkerProgress), PROT_READ, MAP_SHARED, shared.get(), 0)
                   : MAP_FAILED;
  if (page == MAP_FAILED) throw Error(formatted("cannot map shared memory: {}", std::strerror(errno)));
  // A worker that shortened it would have this process killed.
  fcntl(shared.get(), F_ADD_SEALS, F_SEAL_SHRINK);
  progress_ = static_cast<WorkerProgress*>(page);
  const Descriptor input = create(scratch_.file("input"));
  output_ = create(scratch_.file("output"));
  errors_ = create(scratch_.file("errors"));
  launching.descriptors = {{STDIN_FILENO, input.get()},
                           {STDOUT_FILENO, output_.get()},
                           {STDERR_FILENO, errors_.get()},
                           {channel_descriptor, workers_end.get()},
                           {progress_descriptor, shared.get()}};
  if (options_.wrapper != nullptr && *options_.wrapper) {
    wrapped_ = std::make_unique<WrappedLaunch>(*options_.wrapper, launching);
    options_.timeout = std::numeric_limits<double>::infinity();
  }
  worker_.emplace(launching);
  if (options_.on_time) append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::timing}));
}

void Session::prepare_folders(Launching& launching) {
  const std::string work = scratch_.path() + std::string(workers_folder);
  std::filesystem::create_directory(work);
  if (!is_confined_) {
    if (!driver_.cache.empty()) redirect_caches(driver_.cache, {}, launching.environment);
    return;
  }
  Grants grants = driver_grants(driver_);
  cache_folder_ = driver_.cache;
  if (cache_folder_.empty() && !options_.traces.empty()) cache_folder_ = cache_.emplace(options_.traces[0]).path();
  if (cache_folder_.empty()) cache_folder_ = work;
  // The worker sets these itself. A debugger that had them would use files that the trace's code can write.
  Environment own{{"HOME", work}, {"TMPDIR", work}};
  redirect_caches(cache_folder_, driver_.cache.empty() ? grants : Grants(), own);
  for (const auto& [name, value] : own)
    launching.environment[std::string(workers_variable_prefix) + name] = value.value_or("");
  grants.insert(grants.end(),
                {{Right::read, scratch_.file("vendors")}, {Right::write, work}, {Right::write, cache_folder_}});
  write_grants(scratch_.path(), grants);
  // A wrapper is the user's own program, and needs the user's own surroundings.
  if (options_.wrapper == nullptr || !*options_.wrapper) fit_environment(grants, launching.environment);
}

Session::~Session() {
  worker_.reset();
  munmap(progress_, sizeof(WorkerProgress));
}

void Session::send(Step step) {
  if (stop_) return;
  if (is_confined_) refuse_plug_ins(step);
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

void Session::rule_out_own_causes() {
  if (options_.purpose != Purpose::trace || !device_) return;
  refuse_stop_for_want_of_room(*stop_, diagnostics(), {scratch_.path(), cache_folder_});
  if (!is_confined_) return;
  refuse_stop_at_closed_file(*stop_);
  require_driver_works_confined(driver_, *device_);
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
    if (((ready.revents & ~POLLOUT) != 0 || gone) && !receive() && (gone || errno != EAGAIN)) {
      worker_died();
      break;
    }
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
  if (stop_) rule_out_own_causes();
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
    if (header.size > longest_message) throw Error("the driver's process sends what makes no sense");
    if (header.size > incoming_.size() - used - sizeof header) break;
    handle(header, ByteSpan(incoming_).subspan(used + sizeof header, header.size));
  }
  incoming_.erase(incoming_.begin(), incoming_.begin() + static_cast<ptrdiff_t>(used));
  return true;
}

void Session::handle(const MessageHeader& header, ByteSpan body) {
  if (header.kind == MessageKind::missing_feature) throw MissingFeatureAt(header.command, std::string(chars_of(body)));
  if (header.kind == MessageKind::error) {
    const bool is_starting = blamed() == 0 && is_confined_ && options_.purpose == Purpose::trace;
    if (is_starting && device_) require_driver_works_confined(driver_, *device_);
    throw Error(std::string(chars_of(body)));
  }
  if (header.kind == MessageKind::library && options_.on_library)
    options_.on_library(std::string(chars_of(body)), header.command != 0);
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
  } else if (options_.on_record &&
             (annotated_command(record) != 0 || std::holds_alternative<Note>(record) || !device_)) {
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
  if (!text.empty() && ftruncate(errors_.get(), 0) != 0)
    throw Error(formatted("cannot empty a log: {}", std::strerror(errno)));
  return text;
}

std::string Session::output() const { return read_log(output_); }
std::string Session::diagnostics() const { return read_log(errors_); }

}  // namespace clr
