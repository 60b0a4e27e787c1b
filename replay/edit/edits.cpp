#include "replay/edit/edits.hpp"

#include <utility>

#include "replay/os/interrupt.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/sandbox/driver_cache.hpp"
#include "replay/text/progress.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

struct TraceCut {
  CommandNumber last = UINT64_MAX;
  std::vector<Command> added;
};

/// The cut keeps the read-backs that follow the launch, since they are what shows its results.
TraceCut cut_after(const TraceFile& trace, uint64_t launch, const Edits& edits, Remarks& remarks) {
  TraceCut cut;
  Tracker tracker;
  StepReader reader(trace);
  Enqueue on;
  std::vector<Access> outputs;
  std::set<Id> unset_events;
  bool may_be_held = false;
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    if (effects.launch > launch) break;
    if (const auto* event = step.as<CreateUserEvent>()) unset_events.insert(event->id);
    const auto* set = step.as<SetUserEvent>();
    if (set != nullptr) unset_events.erase(set->event);
    if (effects.launch == launch) {
      on.queue = step.as<Launch>()->on.queue;
      outputs = effects.accesses;
    } else if (tracker.launches().last() < launch || (!is_readback(step) && set == nullptr)) {
      continue;
    }
    cut = {step.number};
    may_be_held = !unset_events.empty();
    if (!edits.reads_last_launch || !tracker.is_live(on.queue)) continue;
    cut.added.emplace_back(Finish{on.queue});
    std::set<Id> read;
    for (const Access& access : outputs) {
      const MemoryInfo& memory = *access.memory;
      const uint64_t flags = memory.flags | root_of(access.memory)->flags;
      const bool readable = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0;
      if (access.writes && readable && tracker.is_live(memory.id) && read.insert(memory.id).second)
        cut.added.emplace_back(Read{on, {memory.id}, memory.whole()});
    }
  }
  if (may_be_held)
    remarks.add(
        formatted("a user event is still unset after launch {}, so the commands that wait for it do not run", launch));
  return cut;
}

class BuildEdit final : public UserEdit {
 public:
  explicit BuildEdit(const Edits& edits) : edits_(edits) {}

  void apply(Step& step, const Effects&) override {
    change_(step);
    if (const auto* program = step.as<CreateProgram>(); program != nullptr && program->form == ProgramForm::source)
      sources_.insert(program->id);
    auto* build = step.as<Build>();
    if (!edits_.stops_contraction || build == nullptr || !sources_.contains(build->program)) return;
    build->prelude += no_contraction_prelude;
    stop_fusing_(step);
    has_stopped_contraction_ = true;
  }

  std::vector<std::string> conclude(Remarks& remarks) override {
    std::vector<std::string> changes;
    if (!edits_.flags.add.empty()) changes.push_back(edits_.flags.add);
    if (!dropped_.empty()) changes.push_back(joined({dropped_.begin(), dropped_.end()}, " ") + " dropped");
    remarks.add(idle_drops(edits_.flags, dropped_));
    if (has_stopped_contraction_) changes.emplace_back("contraction off");
    if (edits_.stops_contraction && !has_stopped_contraction_)
      remarks.add("--no-contraction changes nothing: no program is built from source");
    return changes;
  }

 private:
  const Edits& edits_;
  std::set<std::string> dropped_;
  std::set<std::string> unreported_;
  Edit change_ = change_flags(edits_.flags, dropped_);
  Edit stop_fusing_ = change_flags({.drop = "-cl-mad-enable"}, unreported_);
  std::set<Id> sources_;
  bool has_stopped_contraction_ = false;
};

std::unique_ptr<OpenTrace> write_changed(const OpenTrace& trace, const TraceCut& cut,
                                         std::span<const std::unique_ptr<UserEdit>> edits, const std::string& path) {
  Facts facts = trace.survey.facts;
  if (facts.stop && facts.stop->command > cut.last) facts.stop.reset();
  for (Note& note : facts.notes)
    std::erase_if(note.launches, [&](const LaunchOutput& each) { return each.command > cut.last; });
  PendingFile output(path);
  Writer writer(output.create());
  write_opening_facts(writer, facts);
  Progress progress("preparing the trace", std::min(cut.last, trace.survey.commands));
  Tracker tracker;
  StepReader reader(trace.file);
  for (Step step; reader.next(step) && step.number <= cut.last;) {
    throw_if_interrupted();
    if (step.number != 0) progress.show(step.number);
    const Effects& effects = tracker.apply(step);
    for (const auto& edit : edits) edit->apply(step, effects);
    write_step(writer, std::move(step), trace.file);
  }
  for (const Command& command : cut.added) writer.append(command);
  write_closing_facts(writer, facts);
  writer.seal(trace.file.ending());
  output.commit();
  share_driver_cache(path, trace.file.path());
  auto changed = std::make_unique<OpenTrace>(path);
  changed->survey.warnings.clear();
  return changed;
}

}  // namespace

EditedTrace::EditedTrace(std::unique_ptr<OpenTrace> recorded, const Edits& edits, Remarks& remarks)
    : unedited_(std::move(recorded)) {
  if (edits.empty()) return;
  remarks.add(std::exchange(unedited_->survey.warnings, {}));
  scratch_ = std::make_unique<ScratchFolder>();
  TraceCut cut;
  if (!edits.stop_at.empty()) {
    const uint64_t launch = whole_number(edits.stop_at).value_or(0);
    if (const Launches& all = unedited_->survey.launches; !all.holds(launch))
      throw Error(formatted("--stop-at {}: give a launch's number; {}", edits.stop_at, all.what_there_is()));
    cut = cut_after(unedited_->file, launch, edits, remarks);
    label_ = formatted(", up to launch {}", launch);
  }
  // The files' names are those of the whole trace, so the edits come before the cut.
  std::vector<std::unique_ptr<UserEdit>> changes;
  if (!edits.arguments.empty()) changes.push_back(edit_arguments(unedited_->file, edits.arguments));
  if (!edits.source.empty()) changes.push_back(edit_sources(unedited_->file, edits.source));
  if (edits.stops_contraction || !edits.flags.empty()) changes.push_back(std::make_unique<BuildEdit>(edits));
  if (!changes.empty()) edited_ = write_changed(*unedited_, cut, changes, scratch_->file("edited.cltrace"));
  std::vector<std::string> changed;
  for (const auto& change : changes) {
    try {
      for (std::string& words : change->conclude(remarks)) changed.push_back(std::move(words));
    } catch (const Error& error) {
      // What it names may come after the cut.
      throw Error(error.what() + label_);
    }
  }
  changes.clear();
  if (changed.empty()) edited_.reset();
  if (edited_) {
    edited_->survey.is_edited = true;
    changes_ = some_of(changed, 4);
    label_.insert(0, ", with " + changes_);
  }
  if (!edits.stop_at.empty()) unedited_ = write_changed(*unedited_, cut, {}, scratch_->file("stopped.cltrace"));
}

}  // namespace clr
