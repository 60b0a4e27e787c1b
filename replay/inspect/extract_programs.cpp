#include "replay/inspect/extract.hpp"
#include "replay/rewrite/rebuild.hpp"
#include "replay/text/progress.hpp"
#include "trace/descriptions.hpp"
#include "trace/references.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string source_description(const ExtractedFile& file) {
  switch (file.kind) {
    case SourceKind::included: return "included from " + file.recorded_name;
    case SourceKind::header: return "the embedded header " + file.recorded_name;
    case SourceKind::options:
      return formatted("the build options of program {}{}", file.program, file.content.size == 0 ? ": none" : "");
    case SourceKind::program: return formatted("the source of program {}", file.program);
    case SourceKind::il: return formatted("the SPIR-V of program {}", file.program);
    default: return formatted("the recorded binary of program {}", file.program);
  }
}

struct BuiltProgram {
  std::string binary;
  std::string log;
  std::optional<Stop> stop;
};

/// One worker for all the builds, and a new one after each that fails.
class ProgramBuilder {
 public:
  ProgramBuilder(const Extraction& job, const Configuration& device, double timeout)
      : job_(job), device_(device), timeout_(timeout) {}

  BuiltProgram build(const ProgramRef& program) {
    if (!session_) start();
    built_ = {};
    try {
      rebuilder_->build(program);
      Step request(added_number(), ExportBinary{added_number(), last_program_});
      request.readback.emplace();
      session_->send(std::move(request));
      session_->drain();
      built_.stop = session_->stop();
    } catch (const MissingFeature& missing) {
      built_.stop = Stop{StopKind::failed, 0, std::string("it lacks ") + missing.what()};
    }
    if (!built_.stop) return built_;
    built_.log += built_.stop->log;
    session_.reset();
    return built_;
  }

 private:
  void start() {
    SessionOptions options{{job_.trace.file.path()}, timeout_};
    options.on_record = [this](Record&& record) {
      if (const auto* payload = std::get_if<Payload>(&record)) built_.binary = chars_of(payload->data.bytes);
      if (const auto* outcome = std::get_if<Outcome>(&record)) built_.log = outcome->log;
    };
    session_ = start_session(device_.target, std::move(options));
    const std::array edits{adapt_to_device(job_.trace.survey.facts.devices, device_.target.device, job_.remarks),
                           change_flags(device_.flags, dropped_)};
    rebuilder_.emplace([this, edits](Step&& step) {
      for (const Edit& edit : edits) edit(step);
      if (const Id program = program_built_by(step.command)) last_program_ = program;
      session_->send(std::move(step));
    });
  }

  const Extraction& job_;
  const Configuration& device_;
  double timeout_;
  std::set<std::string> dropped_;
  std::unique_ptr<Session> session_;
  std::optional<Rebuilder> rebuilder_;
  Id last_program_ = 0;
  BuiltProgram built_;
};

}  // namespace

void extract_sources(const Extraction& job) {
  SourceFiles sources;
  std::vector<std::pair<OutputFolder::Entry, std::string>> logs;
  StepReader reader(job.trace.file);
  for (Step step; reader.next(step);) {
    sources.observe(step);
    const Id program = program_built_by(step.command);
    if (program == 0 || !step.outcome || trimmed(step.outcome->log).empty()) continue;
    const std::string name = formatted("program-{}-build-{}.recorded.log", program, step.number);
    logs.push_back({{name, formatted("the recorded log of command {}", step.number)}, step.outcome->log});
  }
  sources.finish();
  for (const ExtractedFile& file : sources.all()) {
    job.folder.add({file.name, source_description(file)}, extracted_text(file, job.trace.file));
    if (file.kind == SourceKind::binary)
      job.remarks.add(
          "the trace holds some programs only as binaries; \"clreplay record --prefer-source\" gets their source");
  }
  for (const auto& [entry, log] : logs) job.folder.add(entry, log);
}

void extract_binaries(const Extraction& job, const Configuration& device, double timeout) {
  const auto is_this_device = [&](const Device& each) { return same_driver_and_device(each, device.target.device); };
  const bool is_recorded_device = std::ranges::any_of(job.trace.survey.facts.devices, is_this_device);
  ProgramBuilder builder(job, device, timeout);
  Progress progress("building on " + device.target.device.name, job.trace.survey.commands);
  Tracker tracker;
  StepReader reader(job.trace.file);
  for (Step step; reader.next(step);) {
    const bool is_sound = tracker.apply(step).obstacle.empty() && is_attempted(step);
    const Id id = program_built_by(step.command);
    const auto* program = is_sound ? tracker.find<ProgramRef>(id) : nullptr;
    if (program == nullptr || (*program)->creation.form == ProgramForm::exported_binary) continue;
    const std::string stem = formatted("program-{}-build-{}", id, step.number);
    if ((*program)->creation.form == ProgramForm::binary && !is_recorded_device) {
      job.remarks.add(formatted("program {} is left out: the trace has it only as another device's binary", id));
      continue;
    }
    progress.show(step.number);
    const BuiltProgram built = builder.build(*program);
    const char* if_empty = trimmed(built.log).empty() ? ": empty" : "";
    job.folder.add({stem + ".log", formatted("the log of command {}{}", step.number, if_empty)}, built.log);
    if (built.stop || built.binary.empty()) {
      job.remarks.add(formatted("program {} has no binary: {}; its log is {}.log", id,
                                built.stop ? built.stop->reason : "the driver gives none", stem));
    } else {
      job.folder.add({stem + ".bin", formatted("the binary of program {}, {}", id, byte_size(built.binary.size()))},
                     built.binary);
    }
  }
}

}  // namespace clr
