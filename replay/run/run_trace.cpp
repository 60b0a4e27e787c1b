#include "replay/run/run_trace.hpp"

#include "replay/rewrite/copy.hpp"
#include "replay/rewrite/runnable.hpp"
#include "replay/run/catalog.hpp"
#include "replay/run/missing_features.hpp"
#include "replay/run/oclgrind_log.hpp"
#include "replay/run/output_gatherer.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/progress.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

void refuse_if_feature_is_missing(const OpenTrace& trace, const Configuration& configuration, const Stop& stop) {
  if (stop.kind != StopKind::failed) return;
  if (const ProgramRef program = find_command(trace.file, stop.command).built)
    require_features_of(program, stop, trace, configuration);
}

/// Sends the trace to a session; `keep` sees each step as a saved trace should hold it.
void feed(const OpenTrace& trace, const Configuration& configuration, const Bytes& fill, const Rewrite& serialising,
          Session& session, Remarks& remarks, const std::function<void(const Step&)>& keep) {
  std::set<std::string> dropped;
  const Edit fit = fit_to(configuration, trace.survey.facts.devices, remarks, dropped);
  const Emit send = chain({keep_runnable(trace.survey), prefill_fresh_memory(trace.survey, fill), serialising},
                          [&](Step&& step) { session.send(std::move(step)); });
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    fit(step);
    const auto* program = step.as<CreateProgram>();
    if (program != nullptr && program->form == ProgramForm::binary && !configuration.flags.empty())
      remarks.add("the trace holds a program only as a binary, which other build options do not change");
    keep(step);
    if (!session.stop()) send(std::move(step));
  }
  session.drain();
  remarks.add(idle_drops(configuration.flags, dropped));
}

/// Launches run behind the host's back, so a crash or a failure can come while anything is being issued. One command at
/// a time, it comes at the culprit.
Stop pin_down(const OpenTrace& trace, const Configuration& configuration, const RunOptions& options, Stop stop) {
  const auto session = start_session(configuration.target, {{trace.file.path()}, options.timeout});
  Remarks repeated;
  feed(trace, configuration, options.fill, serialise(), *session, repeated, [](const Step&) {});
  if (const auto& again = session->stop(); again && again->kind == stop.kind) return *again;
  stop.reason += formatted("; other launches were in flight, and one command at a time it did not {}",
                           stop.kind == StopKind::crashed ? "crash" : "fail");
  return stop;
}

std::optional<std::vector<LaunchOutput>> output_by_launch(const OpenTrace& trace, const Configuration& configuration,
                                                          const RunOptions& options) {
  SessionOptions session_options{{trace.file.path()}, options.timeout};
  if (options.heartbeat) session_options.on_progress = [&](CommandNumber) { options.heartbeat(); };
  const auto session = start_session(configuration.target, std::move(session_options));
  OutputGatherer gatherer(*session, trace.file);
  Remarks repeated;
  feed(trace, configuration, options.fill, serialise(), *session, repeated,
       [&](const Step& step) { gatherer.approach(step); });
  return gatherer.finish();
}

void remark_on_environment(const OpenTrace& trace, const Target& target, const Origin& now, Remarks& remarks) {
  if (!trace.survey.device || !same_platform(*trace.survey.device, target.device)) return;
  for (const Variable& variable : trace.survey.facts.origin.environment) {
    const auto is_it = [&](const Variable& each) { return each.fields() == variable.fields(); };
    if (std::ranges::any_of(now.environment, is_it)) continue;
    remarks.add(formatted("the trace was made with {}={}, which is not set so now", variable.name, variable.value));
  }
}

}  // namespace

std::string Configuration::label() const {
  if (target.driver.is_remote()) return public_label() + " at " + target.driver.remote.machine;
  return target.driver.has_twin ? public_label() + " from " + target.driver.file : public_label();
}

std::string Configuration::public_label() const {
  const std::string label =
      flags.empty() ? device_label(target.device) : device_label(target.device) + " " + flags.text();
  return target.driver.settings.empty() ? label : label + " under " + variables_text(target.driver.settings);
}

Edit fit_to(const Configuration& configuration, const std::vector<Device>& made_for, Remarks& remarks,
            std::set<std::string>& dropped) {
  // What the user adds is for this very device, so it is not adapted.
  const std::array edits{change_flags({.drop = configuration.flags.drop, .only = configuration.flags.only}, dropped),
                         adapt_to_device(made_for, configuration.target.device, remarks),
                         change_flags({.add = configuration.flags.add, .only = configuration.flags.only}, dropped)};
  return [edits](Step& step) {
    for (const Edit& edit : edits) edit(step);
  };
}

void require_device_suffices(const OpenTrace& trace, const Target& target) {
  const auto missing = trace.survey.needs.lacking(target.device, trace.survey.facts.devices, trace.file);
  if (!missing.empty()) refuse_to_run(target, missing);
}

Run::Run(const OpenTrace& trace, const Configuration& configuration, const RunOptions& options) {
  require_device_suffices(trace, configuration.target);
  const std::string path = options.save.empty() ? scratch_.file("result.cltrace") : options.save;
  const auto attempt = [&](bool groups_launches) {
    PendingFile output(path);
    facts_ = {};
    const bool is_done = execute(trace, configuration, options, output.create(), groups_launches);
    if (is_done) output.commit();
    return is_done;
  };
  try {
    const bool is_watched = options.timed || (options.wrapper != nullptr && *options.wrapper);
    if (!attempt(!is_watched) && attempt(false) && !facts_.stop) {
      remarks_.add(
          formatted("in a first replay, a group of launches did not finish within {} s; each of them did so "
                    "when it was waited for alone, and those results are the ones compared",
                    options.timeout));
    }
  } catch (const MissingFeatureAt& missing) {
    refuse_to_run(configuration.target,
                  {formatted("{}, first needed by {}", missing.what(), describe_command(trace.file, missing.command))});
  }
  result_ = std::make_unique<TraceFile>(path);
  chunks_ = std::make_unique<ChunkSources>(std::vector<const ChunkSource*>{result_.get(), &trace.file});
}

bool Run::execute(const OpenTrace& trace, const Configuration& configuration, const RunOptions& options, File output,
                  bool groups_launches) {
  const Target& target = configuration.target;
  const bool stands_alone = !options.save.empty();
  Writer writer(std::move(output));
  facts_.origin = replayed_origin(trace.survey.facts,
                                  target.driver.is_remote() ? target.driver.remote.origin : describe_origin(""));
  for (const Variable& setting : target.driver.settings) {
    std::erase_if(facts_.origin.environment, [&](const Variable& each) { return each.name == setting.name; });
    if (std::ranges::count(driver_variables(), setting.name) > 0) facts_.origin.environment.push_back(setting);
  }
  writer.append(facts_.origin);
  for (const Device& recorded : trace.survey.facts.devices) {
    Device& device = facts_.devices.emplace_back(target.device);
    device.id = recorded.id;
    device.formats.clear();
    writer.append(device);
  }

  Progress progress("replaying on " + target.device.name, trace.survey.commands);
  SessionOptions session_options{{trace.file.path()}, options.timeout};
  session_options.wrapper = options.wrapper;
  session_options.groups_launches = groups_launches;
  const bool is_wrapped = session_options.is_wrapped();
  session_options.on_progress = [&](CommandNumber command) {
    if (!is_wrapped && options.shows_progress) progress.show(command);
    if (options.heartbeat) options.heartbeat();
  };
  if (options.timed) session_options.on_time = [&](const CommandTime& time) { times_.push_back(time); };
  session_options.on_chunk = [&](const Hash&, ByteSpan bytes) { writer.store_chunk(bytes); };
  session_options.on_record = [&](Record&& record) {
    if (const auto* note = std::get_if<Note>(&record)) return remarks_.add(note->text);
    if (annotated_command(record) >= first_added_number) return;
    if (const auto* payload = std::get_if<Payload>(&record); payload != nullptr && stands_alone)
      writer.import(payload->data.chunks, trace.file);
    writer.append(record);
  };
  const auto session = start_session(target, std::move(session_options));
  // A call that the trace lacks may have ordered the commands, and their recorded order is then the best guess.
  const Rewrite serialising = trace.survey.unknown_call != 0 ? serialise() : serialise(options.serial_until);
  feed(trace, configuration, options.fill, serialising, *session, remarks_, [&](const Step& step) {
    if (step.is_bare() && !stands_alone) return void(writer.append_command(step.command));
    Step kept = step;
    kept.readback.reset();
    if (stands_alone) return write_step(writer, std::move(kept), trace.file);
    for (const Record& record : records_of(std::move(kept))) writer.append(record);
  });

  if (is_wrapped) {
    session->finish_wrapped();
    // A profiler that lives inside the worker reports there.
    print_to_stderr(session->diagnostics());
  }
  if (options.keeps_log) log_ = session->diagnostics();
  facts_.stop = session->stop();
  if (facts_.stop) {
    refuse_if_feature_is_missing(trace, configuration, *facts_.stop);
    if (facts_.stop->kind == StopKind::hung && session->stopped_in_group()) return false;
    if (facts_.stop->kind == StopKind::crashed ? session->blame_is_doubtful() : session->stopped_in_group())
      facts_.stop = pin_down(trace, configuration, options, *facts_.stop);
    writer.append(*facts_.stop);
  }
  remark_on_environment(trace, target, facts_.origin, remarks_);
  const std::string report = target.is_simulator() ? read_oclgrind_log(session->diagnostics()).first_headline : "";
  if (!report.empty()) remarks_.add("Oclgrind reported a problem while running: " + report);
  for (const Note& note : trace.survey.facts.notes) {
    if (note.kind != NoteKind::output) facts_.notes.push_back(note);
  }
  Note printed{NoteKind::output, session->output()};
  if (options.gathers_output && !facts_.stop && !is_wrapped) {
    auto launches =
        printed.text.empty() ? std::vector<LaunchOutput>() : output_by_launch(trace, configuration, options);
    facts_.origin.holds_output = launches.has_value();
    if (launches) printed.launches = std::move(*launches);
  }
  if (!printed.text.empty()) facts_.notes.push_back(std::move(printed));
  for (const Note& note : facts_.notes) writer.append(note);
  // Only now, so that a file which loses its end does not claim to hold the output.
  if (facts_.origin.holds_output) writer.append(facts_.origin);
  writer.seal(trace.file.ending());
  return true;
}

}  // namespace clr
