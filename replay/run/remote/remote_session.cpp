#include "replay/run/remote/remote_session.hpp"

#include <list>
#include <utility>

#include "replay/os/interrupt.hpp"
#include "replay/run/remote/connection.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/build_options.hpp"
#include "trace/invariant.hpp"
#include "trace/trace_file.hpp"

namespace clr::remote {
namespace {

/// How far the steps may be ahead of the worker. It has to cover a round trip.
constexpr uint64_t most_bytes_under_way = 8U << 20;
/// Data that cannot be kept travels inside its step, of which the far end holds several copies.
constexpr uint64_t largest_unkept_blob = 64U << 20;

void refuse_local_paths(const Build& build, const std::string& machine) {
  for (const BuildOption& option : parse_build_options(build.options)) {
    if (!is_named_on_command_line(unquoted(option.value))) continue;
    throw Error(
        formatted("the option {} names a path of this machine, which {} cannot read; --source puts edited "
                  "files into the trace",
                  option.text(), machine));
  }
}

class RemoteSession final : public Session {
 public:
  RemoteSession(const Target& target, SessionOptions options)
      : Session(std::move(options)), conversation_(Connection::to(*Address::parse(target.driver.remote.machine))) {
    const Driver& driver = target.driver;
    Start start{.name = driver.remote.device,
                .device = target.device,
                .cache = driver.cache,
                .cache_is_temporary = !driver.cache.empty(),
                .is_timed = options_.on_time != nullptr};
    if (start.cache.empty() && !options_.traces.empty()) start.cache = driver_cache_name(options_.traces[0]);
    // A path or an inode of this machine is none of the other's business.
    if (!start.cache.empty()) start.cache = hashed_cache_name(start.cache);
    for (const auto& [name, value] : driver.environment) {
      if (value) start.set.push_back({name, *value});
      if (!value) start.unset.push_back(name);
    }
    conversation_.send(encoded(start));
    for (const std::string& path : options_.traces) traces_.emplace_back(path);
  }

  void send(Step step) override {
    if (stop_) return;
    if (auto* program = step.as<CreateProgram>()) ship(program->content);
    if (auto* build = step.as<Build>()) {
      refuse_local_paths(*build, conversation_.connection.machine());
      for (IncludedFile& file : build->files) ship(file.content);
    }
    if (step.upload) ship(*step.upload);
    // The worker needs only the names of what is expected.
    if (step.readback && step.readback->chunks.empty()) step.readback.emplace();
    append_step(outgoing_, encoder_, std::move(step));
    if (outgoing_.size() < batch_size) return;
    flush(false);
    wait_until([this] { return under_way_ < most_bytes_under_way; });
  }

  bool drain() override {
    if (stop_) return false;
    drained_ = false;
    flush(true);
    wait_until([this] { return drained_; });
    return !stop_;
  }

  void finish_wrapped() override { expect(false, "a remote worker has no wrapper"); }
  bool blame_is_doubtful() const override { return blame_is_doubtful_; }
  std::string output() const override { return output_; }
  std::string take_output() override { return std::exchange(output_, {}); }
  std::string diagnostics() const override { return diagnostics_; }
  std::string take_diagnostics() override { return std::exchange(diagnostics_, {}); }

 private:
  Link& link() { return conversation_.connection.link(); }

  /// Leaves only names in the blob, all of which the far end knows, or else all of its bytes.
  void ship(Blob& blob) {
    if (blob.chunks.empty() && blob.size <= largest_inline_blob) return;
    std::vector<const ChunkSource*> sources;
    for (const TraceFile& trace : traces_) sources.push_back(&trace);
    const ChunkSources chunks(sources);
    BlobCursor cursor(blob, chunks);
    std::vector<Hash> names = blob.chunks;
    for (uint64_t offset = 0; offset < blob.size && !stop_; offset += chunk_size) {
      const size_t index = offset / chunk_size;
      if (index < names.size() && link().has_shared(names[index])) continue;
      chunk_.resize(std::min(chunk_size, blob.size - offset));
      cursor.read(offset, {chunk_.data(), chunk_.size()});
      if (index == names.size()) names.push_back(hash_of(chunk_));
      if (!link().share(names[index], chunk_)) {
        if (blob.size > largest_unkept_blob) {
          throw Error(
              formatted("the temporary folder here or on {} has no room for a transfer of {}; TMPDIR chooses another",
                        conversation_.connection.machine(), byte_size(blob.size)));
        }
        blob = {blob.size, read_blob(blob, chunks), {}};
        return;
      }
      do {
        take_news({});
      } while (!stop_ && !link().wait_for_capacity(between_looks));
    }
    blob = {blob.size, {}, std::move(names)};
  }

  void flush(bool drains) {
    if (stop_) return;
    under_way_ += outgoing_.size();
    conversation_.send(encoded(Steps{std::bit_cast<uint64_t>(options_.timeout), std::exchange(outgoing_, {}), drains}));
  }

  void wait_until(const std::function<bool()>& done) {
    take_news({});
    while (!stop_ && !done()) take_news(between_looks);
  }

  void take_news(std::chrono::milliseconds patience) {
    for (; !stop_; patience = {}) {
      throw_if_interrupted();
      // What is complete stands, even if the connection is lost just after it.
      std::optional<News> news = conversation_.receive<News>(patience);
      if (news) take(*news);
      if (!news || news->drained) break;
    }
    if (options_.on_progress) options_.on_progress(progress_);
  }

  void take(News& news) {
    under_way_ -= std::min(under_way_, news.taken);
    progress_ = news.progress;
    blame_is_doubtful_ = news.blame_is_doubtful;
    output_.append(news.output, 0, longest_text - output_.size());
    diagnostics_.append(news.diagnostics, 0, longest_text - diagnostics_.size());
    for (ReturnedChunk& chunk : news.chunks) {
      if (chunk.bytes.empty() && !conversation_.connection.chunks().read_chunk(chunk.name, chunk.bytes))
        conversation_.connection.refuse(Error("it names data that it has not sent"));
      if (options_.on_chunk) options_.on_chunk(chunk.name, std::exchange(chunk.bytes, {}));
    }
    for (const CommandTime& time : news.times) {
      if (options_.on_time) options_.on_time(time);
    }
    for (ByteSpan rest = news.records; !rest.empty() && !stop_;) take_record(decoder_.decode(rest));
    drained_ |= news.drained;
  }

  Conversation conversation_;
  std::list<TraceFile> traces_;
  Encoder encoder_;
  Decoder decoder_;
  Bytes outgoing_;
  Bytes chunk_;
  uint64_t under_way_ = 0;
  CommandNumber progress_ = 0;
  bool drained_ = false;
  bool blame_is_doubtful_ = false;
  std::string output_;
  std::string diagnostics_;
};

}  // namespace

std::unique_ptr<Session> start_session(const Target& target, SessionOptions options) {
  if (options.is_wrapped()) {
    throw Error(formatted("--wrap needs a device of this machine; to wrap the driver of {}, run clreplay there",
                          target.driver.remote.machine));
  }
  return std::make_unique<RemoteSession>(target, std::move(options));
}

}  // namespace clr::remote
