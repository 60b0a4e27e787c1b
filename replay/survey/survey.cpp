#include "replay/survey/survey.hpp"

#include "replay/os/interrupt.hpp"
#include "replay/state/contents.hpp"
#include "replay/state/describe.hpp"
#include "replay/state/soundness.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// One kind of flaw: its first case, and how many there are.
struct Flaw {
  std::string first;
  uint64_t cases = 0;

  void count(const auto& sentence) {
    if (cases++ == 0) first = sentence();
  }
  void report(std::vector<std::string>& warnings) const {
    if (cases == 1) warnings.push_back(first);
    if (cases > 1) warnings.push_back(formatted("{} (and {} like it)", first, counted(cases - 1, "more command")));
  }
};

struct Flaws {
  Flaw obstructed, missing_upload, provisional_upload, changed_source, missing_readback, failed_event, unfinished_build;

  void look_at(const Step& step, const Effects& effects) {
    const auto about = [&](std::string_view text) {
      return [&, text] { return describe(step, effects) + " " + std::string(text); };
    };
    if (!effects.obstacle.empty()) return obstructed.count(about("is left out of a replay: " + effects.obstacle));
    if (is_upload(step) && !step.upload)
      missing_upload.count(about("lacks its data: the recording never saw it complete"));
    if (step.source_changed)
      changed_source.count(
          about("may have taken other data: the application changed its source before it was complete"));
    if (step.upload_is_provisional && !step.source_changed)
      provisional_upload.count(about("may hold stale data: the recording never saw it complete"));
    if (is_readback(step) && !step.readback)
      missing_readback.count(about("has no recorded result: it was overwritten, or never seen complete"));
    if (const auto* set = step.as<SetUserEvent>(); set != nullptr && set->status < 0)
      failed_event.count(about("fails a user event, and drivers differ in what that aborts"));
    if ((step.as<Build>() != nullptr || step.as<Link>() != nullptr) && !step.outcome)
      unfinished_build.count(about("was still under way when the recording ended"));
  }
};

bool uses_tainted_memory(const Effects& effects, const Contents& contents) {
  return std::ranges::any_of(effects.accesses,
                             [&](const Access& access) { return access.reads && contents.is_tainted(access); });
}

void count(Survey& survey, const Step& step) {
  survey.commands = std::max(survey.commands, step.number);
  if (is_readback(step)) ++survey.readbacks;
  survey.is_window |= step.as<WindowStart>() != nullptr;
  if ((step.as<Build>() != nullptr || step.as<Link>() != nullptr) && is_attempted(step)) ++survey.builds;
  if (step.failed() || step.as<FailedCall>() != nullptr) ++survey.failed_calls;
  if (const auto* program = step.as<CreateProgram>(); program != nullptr && program->binary != 0)
    survey.binaries_used.insert(program->binary);
}

}  // namespace

void warn_of_unread_window(Survey& survey) {
  if (survey.is_window && survey.launches.count > 0 && survey.readbacks == 0) {
    survey.warnings.emplace_back(
        "the application read nothing back in this window, so no result reaches the host in it; "
        "record with --every-launch to keep what each launch wrote");
  }
}

Survey survey_trace(const TraceFile& trace) {
  Survey survey;
  Tracker tracker;
  Contents contents;
  Flaws flaws;
  Id launch_device = 0;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = apply_validated(tracker, step, trace.path());
    count(survey, step);
    flaws.look_at(step, effects);
    survey.needs.observe(step, effects, tracker);
    if (survey.unknown_call == 0 && has_unknown_reach(step)) survey.unknown_call = step.number;
    if (survey.unknown_call == 0 && uses_tainted_memory(effects, contents)) survey.tainted.insert(step.number);
    const auto* launch = step.as<Launch>();
    if (launch != nullptr || step.as<Copy>() != nullptr) {
      for (const Access& access : effects.accesses) {
        if (!access.reads || survey.read_while_fresh.contains(access.memory->root)) continue;
        if (!contents.all(access, [](const Provenance& each) { return each.initialised; }))
          survey.read_while_fresh.insert(access.memory->root);
      }
    }
    if (launch != nullptr && launch_device == 0) {
      if (const auto* queue = tracker.find<CreateQueue>(launch->on.queue)) launch_device = queue->device;
    }
    contents.apply(step, effects);
  }
  survey.launches = tracker.launches();
  survey.facts = reader.facts();
  for (const Device& device : survey.facts.devices) {
    if (!survey.device || device.id == launch_device) survey.device = device;
  }

  const std::string last = formatted("command {}", survey.commands);
  if (trace.ending() == Ending::truncated)
    survey.warnings.push_back("the file is cut short: whatever followed " + last + " is missing");
  if (trace.ending() == Ending::interrupted)
    survey.warnings.push_back(
        "the trace is incomplete: the application did not end in order, or recording stopped, after " + last);
  warn_of_unread_window(survey);
  for (const Note& note : survey.facts.notes) {
    if (note.kind != NoteKind::output) survey.warnings.push_back(note.text);
  }
  for (const Flaw* flaw : {&flaws.unfinished_build, &flaws.obstructed, &flaws.missing_upload, &flaws.provisional_upload,
                           &flaws.changed_source, &flaws.failed_event}) {
    flaw->report(survey.warnings);
  }
  if (!survey.facts.stop) flaws.missing_readback.report(survey.warnings);
  return survey;
}

}  // namespace clr
