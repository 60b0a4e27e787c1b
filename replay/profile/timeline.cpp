#include "replay/profile/timeline.hpp"

#include "replay/state/describe.hpp"
#include "replay/text/json.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t timeline_buffer_size = 1U << 20;

std::string microseconds(uint64_t nanoseconds) { return formatted("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000); }

std::string details(const Step& step, const Effects& effects) {
  const auto* launch = step.as<Launch>();
  if (launch == nullptr) return formatted(R"("bytes":{})", effects.accesses.back().where.rows.packed_size());
  return formatted(R"("launch":{},"global":"{}","local":"{}")", effects.launch,
                   extent_text(launch->global, launch->dimensions),
                   launch->local == Size3{} ? "the driver's choice" : extent_text(launch->local, launch->dimensions));
}

std::string naming(std::string_view what, uint64_t process, uint64_t thread, const std::string& name) {
  return formatted(R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})", what, process, thread,
                   json_string(name));
}

struct Track {
  uint64_t thread = 0;
  uint64_t busy_until = 0;
};

}  // namespace

void write_timeline(File output, const TraceFile& trace, const std::vector<TimedRun>& runs) {
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  uint64_t written = 0;
  const auto flush = [&] {
    output.write_at(written, bytes_of(text));
    written += text.size();
    text.clear();
  };
  const char* separator = "\n";
  const auto add = [&](const std::string& event) {
    text.append(separator).append(event);
    separator = ",\n";
    if (text.size() >= timeline_buffer_size) flush();
  };

  uint64_t process = 0;
  uint64_t threads = 100;  // Viewers take a thread with its process's number for the main one.
  for (const TimedRun& run : runs) {
    ++process;
    add(naming("process_name", process, 0, run.label + (run.by_host_clock ? " (timed by the host)" : "")));
    uint64_t zero = UINT64_MAX;
    for (const CommandTime& time : run.times) zero = std::min(zero, time.start);
    std::map<Id, std::vector<Track>> queues;
    for_each_timed(trace, run, [&](const Step& step, const Effects& effects, const CommandTime& time) {
      // Viewers drop events of one thread that overlap, so a queue that runs several at once gets further threads.
      const Id queue = enqueue_of(step.command)->queue;
      std::vector<Track>& tracks = queues[queue];
      auto track = std::ranges::find_if(tracks, [&](const Track& each) { return each.busy_until <= time.start; });
      if (track == tracks.end()) {
        ++threads;
        add(naming("thread_name", process, threads,
                   formatted("queue {}{}", queue, tracks.empty() ? "" : ", alongside")));
        track = tracks.insert(tracks.end(), Track{threads});
      }
      track->busy_until = time.end;
      std::string title = effects.kernel ? effects.kernel->name : std::string(kind_name(step.command));
      if (!effects.kernel) title += " " + effects.accesses.back().memory->label();
      add(formatted(
          R"({{"name":{},"cat":"{}","ph":"X","ts":{},"dur":{},"pid":{},"tid":{},"args":{{"command":{},{}}}}})",
          json_string(title), effects.kernel ? "kernel" : "transfer", microseconds(time.start - zero),
          microseconds(time.end - time.start), process, track->thread, step.number, details(step, effects)));
    });
  }
  text += "\n]}\n";
  flush();
}

}  // namespace clr
