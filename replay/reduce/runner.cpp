#include "replay/reduce/runner.hpp"

#include <cctype>
#include <utility>

#include "replay/state/references.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Drivers keep some of what every build allocates.
constexpr uint64_t runs_of_one_worker = 200;

/// Whether nothing of it can outlast its run, as a command that waits for ever or an open map could.
bool leaves_worker_clean(const TestCase& test) {
  return std::none_of(test.steps.begin(), test.steps.end(), [](const Step& step) {
    return step.as<CreateUserEvent>() != nullptr || step.as<Map>() != nullptr || step.as<SetDefaultQueue>() != nullptr;
  });
}

/// Each word with a digit in it is an address, a position or a generated name, and each quotation a piece of source.
std::string without_particulars(std::string_view line) {
  std::string result;
  for (const std::string& word : split(line, ' ')) {
    const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
    if (std::none_of(word.begin(), word.end(), is_digit) && word[0] != '\'' && word[0] != '%') result += " " + word;
  }
  return result;
}

}  // namespace

struct Runner::Worker {
  std::optional<Session> session;
  Observation seen;
  std::unordered_map<Hash, Bytes, HashHasher> chunks;
  std::set<Id> contexts;
  /// A worker takes no number twice, so each run's start after those of the last.
  CommandNumber base = 0;
  uint64_t runs = 0;

  void accept(Record&& record) {
    if (auto* signature = std::get_if<Signature>(&record))
      seen.signatures[signature->command - base] = signature->parameters;
    auto* payload = std::get_if<Payload>(&record);
    if (payload == nullptr) return;
    Blob& data = seen.readbacks[payload->command - base] = std::move(payload->data);
    for (const Hash& name : std::exchange(data.chunks, {})) append_bytes(data.bytes, chunks.at(name));
  }

  void send(const TestCase& test, const std::vector<Edit>& edits) {
    std::set<Id> live;
    CommandNumber last = base;
    for (Step step : test.steps) {
      for (const Edit& edit : edits) edit(step);
      if (step.number != 0) last = step.number += base;
      if (auto* await = step.as<Await>()) await->command += base;
      if (const auto* context = step.as<CreateContext>()) {
        if (!contexts.insert(context->id).second) continue;
      } else if (const auto* release = step.as<Release>()) {
        live.erase(release->id);
        contexts.erase(release->id);
      } else {
        live.insert(object_made(step.command));
        if (const Enqueue* on = enqueue_of(step.command)) live.insert(on->event);
      }
      const auto* allocation = step.as<Allocate>();
      const Id unfilled = allocation != nullptr ? allocation->id : 0;
      session->send(std::move(step));
      if (unfilled != 0) session->send({added_number(), Prefill{unfilled, {0}}});
    }
    session->drain();
    seen.stop = session->stop();
    if (seen.stop && seen.stop->command > base) seen.stop->command -= base;
    live.erase(0);
    if (leaves_worker_clean(test)) {
      for (auto id = live.rbegin(); id != live.rend(); ++id) session->send({++last, Release{*id}});
    }
    base = last;
  }
};

Runner::Runner(const TraceFile& trace, Device made_for, Configuration configuration, std::function<void()> heartbeat)
    : trace_(trace),
      made_for_(std::move(made_for)),
      configuration_(std::move(configuration)),
      heartbeat_(std::move(heartbeat)) {}

Observation Runner::run(const TestCase& test, double timeout, bool fresh) const {
  const auto start = std::chrono::steady_clock::now();
  fresh |= !leaves_worker_clean(test);
  // Taken out, so that an exception leaves no worker in the middle of a run.
  std::shared_ptr<Worker> worker = fresh ? nullptr : std::move(kept_);
  if (!worker) {
    worker = std::make_shared<Worker>();
    SessionOptions options{{trace_.path()}};
    options.on_record = [&self = *worker](Record&& record) { self.accept(std::move(record)); };
    options.on_chunk = [&self = *worker](const Hash& name, ByteSpan bytes) {
      self.chunks.try_emplace(name, bytes.begin(), bytes.end());
    };
    options.on_progress = [this](CommandNumber) { heartbeat_(); };
    worker->session.emplace(configuration_.target.driver, configuration_.target.index, std::move(options));
  }
  worker->session->set_timeout(timeout);
  Remarks unsaid;
  std::set<std::string> dropped;
  try {
    worker->send(test, {adapt_to_device({made_for_}, configuration_.target.device, unsaid),
                        change_flags(configuration_.flags, dropped)});
  } catch (const MissingFeature& lack) {
    worker->seen.stop = Stop{StopKind::failed, 0, std::string("it lacks ") + lack.what()};
  }
  Observation seen = std::exchange(worker->seen, {});
  worker->chunks.clear();
  seen.diagnostics = worker->session->take_diagnostics();
  seen.output = worker->session->output();
  seen.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  // Oclgrind counts its errors for as long as it lives, and goes quiet at a limit.
  const bool has_counted = configuration_.target.is_simulator() && contains(seen.diagnostics, "Kernel:");
  if (!fresh && !seen.stop && seen.output.empty() && !has_counted && ++worker->runs < runs_of_one_worker)
    kept_ = std::move(worker);
  return seen;
}

std::optional<Difference> first_difference(const TestCase& test, const Observation& expected, const Observation& actual,
                                           const ChunkSource& chunks, const CompareOptions& options) {
  if (expected.readbacks == actual.readbacks) return std::nullopt;
  TypeChoice types(chunks, options.types);
  Tracker tracker;
  Contents contents;
  for (const Step& step : test.steps) {
    const Effects& effects = tracker.apply(step);
    contents.apply(step, effects);
    const auto right = expected.readbacks.find(step.number);
    const auto given = actual.readbacks.find(step.number);
    if (right == expected.readbacks.end() || given == actual.readbacks.end() || right->second == given->second ||
        right->second.size != given->second.size || effects.accesses.empty()) {
      continue;
    }
    const Access& access = effects.accesses[0];
    ReadbackPair pair{access, contents.segments(access), {&right->second, &chunks}, {&given->second, &chunks}};
    for (Contents::Segment& segment : pair.segments) segment.provenance.initialised = true;
    Difference difference{access.memory, compare_values(pair, types, options.tolerance)};
    if (difference.values.different > 0) return difference;
  }
  return std::nullopt;
}

std::string stop_signature(const TestCase& test, const Stop& stop) {
  std::string signature = stop.kind == StopKind::hung ? "hung" : stop.reason.substr(0, stop.reason.find(';'));
  for (const Step& step : test.steps) {
    // A launch that runs behind the host's back can bring the process down during any later command.
    const bool is_compiling =
        step.as<Build>() != nullptr || step.as<Link>() != nullptr || step.as<CreateKernel>() != nullptr;
    if (step.number == stop.command && is_compiling) signature += " in " + std::string(kind_name(step.command));
  }
  if (stop.kind == StopKind::hung) return signature;
  const std::vector<std::string> lines = split(stop.log, '\n');
  for (const std::string_view mark : {"assert", "panicked", "unreachable", "fatal", "terminate", "error"}) {
    const auto has_mark = [&](const std::string& line) { return contains(lower_case(line), mark); };
    if (const auto line = std::find_if(lines.begin(), lines.end(), has_mark); line != lines.end())
      return signature + (mark == "error" || mark == "fatal" ? without_particulars(*line) : " " + *line);
  }
  const bool is_warning = !lines.empty() && contains(lines.back(), "warning");
  return lines.empty() || is_warning ? signature : signature + without_particulars(lines.back());
}

}  // namespace clr
