#include "replay/run/local_session.hpp"

#include <cstring>
#include <filesystem>

#include "replay/os/installed.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/sandbox/plug_ins.hpp"
#include "replay/sandbox/policy.hpp"
#include "trace/invariant.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t crash_log_size = 4000;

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

LocalSession::LocalSession(const Driver& driver, std::optional<size_t> device, SessionOptions options)
    : Session(std::move(options)), driver_(driver), device_(device) {
  // Every loader understands a folder of .icd files, so the worker's has just this driver.
  std::filesystem::create_directory(scratch_.file("vendors"));
  write_whole_file(scratch_.file("vendors/driver.icd"), driver.library + "\n");
  const char* listing = options_.lists_image_formats ? "list" : "list-briefly";
  const std::string job = device ? formatted("{}/{}", *device, driver.devices) : listing;
  Launching launching{{installed_path(CLR_WORKER), job, scratch_.path()}, driver.environment};
  launching.helper = true;
  for (const std::string& trace : options_.traces)
    launching.arguments.push_back(std::filesystem::absolute(trace).string());
  launching.environment.insert({{"OCL_ICD_VENDORS", scratch_.file("vendors/")},
                                {"OCL_ICD_FILENAMES", std::nullopt},
                                {chunk_file_variable, options_.chunk_file}});
  os::remove_recorder(launching.environment);

  prepare_folders(launching);

  auto [own_end, workers_end] = os::make_channel();
  channel_ = std::move(own_end);
  const auto [shared, view] = os::make_shared_memory(sizeof(WorkerProgress));
  progress_ = std::static_pointer_cast<const WorkerProgress>(view);
  const os::Handle input = os::open_log(scratch_.file("input"));
  output_ = os::open_log(scratch_.file("output"));
  errors_ = os::open_log(scratch_.file("errors"));
  launching.input = &input;
  launching.output = &output_;
  launching.errors = &errors_;
  launching.passed = {&workers_end, &shared};
  os::Handle standard_error;
  if (options_.is_wrapped()) {
    standard_error = os::standard_error();
    terminal_loan_ = options_.wrapper->wrap(launching, standard_error);
    options_.timeout = std::numeric_limits<double>::infinity();
  }
  worker_.emplace(launching);
  if (options_.on_time) append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::timing}));
  if (options_.groups_launches) append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::grouping}));
}

void LocalSession::prepare_folders(Launching& launching) {
  const std::string work = scratch_.path() + std::string(workers_folder);
  std::filesystem::create_directory(work);
  if (!os::drivers_follow_working_folder) launching.folder = work;
  if (!is_confined_) {
    if (!driver_.cache.empty()) redirect_caches(driver_.cache, {}, launching.environment);
    return;
  }
  Grants grants = driver_grants(driver_);
  cache_folder_ = driver_.cache;
  if (cache_folder_.empty())
    cache_folder_ =
        cache_.emplace(options_.traces.empty() ? options_.cache_name : driver_cache_name(options_.traces[0])).path();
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
  if (!options_.is_wrapped()) fit_environment(grants, launching.environment);
}

void LocalSession::send(Step step) {
  if (stop_) return;
  if (is_confined_) refuse_plug_ins(step);
  if (auto* queue = step.as<CreateQueue>(); queue != nullptr && options_.on_time)
    queue->properties |= CL_QUEUE_PROFILING_ENABLE;
  append_step(outgoing_, encoder_, std::move(step));
  if (outgoing_.size() >= batch_size) exchange([this] { return outgoing_.empty(); });
}

bool LocalSession::drain() {
  if (stop_) return false;
  append_bytes(outgoing_, raw_bytes(MessageHeader{MessageKind::drain}));
  drained_ = false;
  exchange([this] { return drained_; });
  return !stop_;
}

void LocalSession::finish_wrapped() {
  expect(options_.is_wrapped(), "only a wrapped worker has a wrapper to wait for");
  os::finish_sending(channel_);
  Wrapper::wait(*worker_);
}

void LocalSession::exchange(const std::function<bool()>& done) {
  uint64_t ticks = progress_->ticks;
  Stopwatch since_tick;
  std::array<uint8_t, 256U << 10> buffer;
  // A child of the driver can keep the channel open after the worker has gone. What it had sent is still read.
  bool has_gone = false;
  while (!stop_ && !done()) {
    throw_if_interrupted();
    const os::Exchanged moved = os::exchange(channel_, ByteSpan(outgoing_).subspan(sent_), buffer, between_looks);
    if (moved.is_closed || (has_gone && moved.received == 0)) {
      worker_died();
      break;
    }
    sent_ += moved.sent;
    if (sent_ == outgoing_.size()) {
      outgoing_.clear();
      sent_ = 0;
    }
    receive({buffer.data(), moved.received});
    has_gone = moved.sent + moved.received == 0 && worker_->poll();
    if (options_.on_progress) options_.on_progress(blamed());
    // Passing on what it has sent may have taken long, and the worker may have had to wait for that.
    if (const uint64_t now = progress_->ticks; now != ticks || moved.received > 0) {
      ticks = now;
      since_tick = {};
    } else if (!stop_ && !has_gone && since_tick.seconds() > options_.timeout) {
      worker_->kill();
      stop_ = Stop{StopKind::hung, blamed(), formatted("it did not finish within {} s", options_.timeout), {}};
    }
  }
  if (stop_) rule_out_own_causes();
}

void LocalSession::receive(ByteSpan bytes) {
  append_bytes(incoming_, bytes);
  size_t used = 0;
  for (MessageHeader header; !stop_ && incoming_.size() - used >= sizeof header; used += sizeof header + header.size) {
    std::memcpy(&header, &incoming_[used], sizeof header);
    if (header.size > longest_message) throw Error("the driver's process sends what makes no sense");
    if (header.size > incoming_.size() - used - sizeof header) break;
    handle(header, ByteSpan(incoming_).subspan(used + sizeof header, header.size));
  }
  incoming_.erase(incoming_.begin(), incoming_.begin() + static_cast<ptrdiff_t>(used));
}

void LocalSession::handle(const MessageHeader& header, ByteSpan body) {
  if (header.kind == MessageKind::missing_feature) throw MissingFeatureAt(header.command, std::string(chars_of(body)));
  if (header.kind == MessageKind::error) {
    const bool is_starting = blamed() == 0 && is_confined_ && options_.purpose == Purpose::trace;
    if (is_starting && device_) require_driver_works_confined();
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
  if (!device_ && std::holds_alternative<Device>(record)) return options_.on_record(std::move(record));
  take_record(std::move(record));
}

void LocalSession::worker_died() {
  if (options_.is_wrapped()) options_.wrapper->require_crash(*worker_, blamed(), diagnostics());
  // The channel closes a moment before the process has ended, or because a kernel overwrote the worker's memory.
  worker_->poll(std::chrono::seconds(2));
  worker_->kill();
  std::string log = diagnostics();
  if (log.size() > crash_log_size) log.erase(0, log.size() - crash_log_size);
  stop_ = Stop{StopKind::crashed, blamed(), "the driver's process " + worker_->wait().text(), std::move(log)};
}

std::string LocalSession::take_output() {
  std::string text = output();
  if (!text.empty()) os::empty_log(output_);
  return text;
}

std::string LocalSession::take_diagnostics() {
  std::string text = diagnostics();
  if (!text.empty()) os::empty_log(errors_);
  return text;
}

}  // namespace clr
