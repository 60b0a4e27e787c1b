#include "replay/profile/timeline.hpp"

#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t timeline_buffer_size = 1U << 20;

std::string microseconds(uint64_t nanoseconds) { return formatted("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000); }

class TimelineWriter {
 public:
  explicit TimelineWriter(File output) : output_(std::move(output)) {}

  void add_run(const TraceFile& trace, const TimedRun& run) {
    ++process_;
    tracks_.clear();
    name("process_name", 0, run.label + (run.by_host_clock ? " (timed by the host)" : ""));
    uint64_t zero = UINT64_MAX;
    for (const CommandTime& time : run.times) zero = std::min(zero, time.start);
    for_each_timed(trace, run, [&](const Step& step, const Effects& effects, const CommandTime& time) {
      const uint64_t thread = track_for(enqueue_of(step.command)->queue, time);
      const std::string title =
          effects.kernel ? effects.kernel->name
                         : formatted("{} {}", kind_name(step.command), effects.accesses.back().memory->label());
      add(formatted(
          R"({{"name":{},"cat":"{}","ph":"X","ts":{},"dur":{},"pid":{},"tid":{},"args":{{"command":{},{}}}}})",
          json_string(title), effects.kernel ? "kernel" : "transfer", microseconds(time.start - zero),
          microseconds(time.end - time.start), process_, thread, step.number, details(step, effects)));
    });
  }

  void finish() {
    text_ += "\n]}\n";
    flush();
  }

 private:
  struct Track {
    uint64_t thread = 0;
    uint64_t busy_until = 0;
  };

  static std::string details(const Step& step, const Effects& effects) {
    const auto* launch = step.as<Launch>();
    if (launch == nullptr) return formatted(R"("bytes":{})", effects.accesses.back().where.rows.packed_size());
    return formatted(R"("launch":{},"global":"{}","local":"{}")", effects.launch,
                     extent_text(launch->global, launch->dimensions),
                     launch->local == Size3{} ? "the driver's choice" : extent_text(launch->local, launch->dimensions));
  }

  /// Viewers drop events of one thread that overlap, so a queue that runs several at once gets further threads.
  uint64_t track_for(Id queue, const CommandTime& time) {
    std::vector<Track>& tracks = tracks_[queue];
    auto free = std::ranges::find_if(tracks, [&](const Track& each) { return each.busy_until <= time.start; });
    if (free == tracks.end()) {
      name("thread_name", ++threads_, formatted("queue {}{}", queue, tracks.empty() ? "" : ", alongside"));
      free = tracks.insert(tracks.end(), Track{threads_});
    }
    free->busy_until = time.end;
    return free->thread;
  }

  void name(std::string_view what, uint64_t thread, const std::string& text) {
    add(formatted(R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})", what, process_, thread,
                  json_string(text)));
  }

  void add(const std::string& event) {
    text_.append(events_++ == 0 ? "\n" : ",\n").append(event);
    if (text_.size() >= timeline_buffer_size) flush();
  }

  void flush() {
    output_.write_at(written_, bytes_of(text_));
    written_ += text_.size();
    text_.clear();
  }

  File output_;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  uint64_t written_ = 0;
  uint64_t events_ = 0;
  uint64_t process_ = 0;
  uint64_t threads_ = 100;  ///< Viewers take a thread with its process's number for the main one.
  std::map<Id, std::vector<Track>> tracks_;
};

}  // namespace

void write_timeline(File output, const TraceFile& trace, const std::vector<TimedRun>& runs) {
  TimelineWriter writer(std::move(output));
  for (const TimedRun& run : runs) writer.add_run(trace, run);
  writer.finish();
}

}  // namespace clr
