#include "replay/survey/skim.hpp"

#include "replay/os/interrupt.hpp"

namespace clr {
namespace {

/// Up to this many commands, a whole survey takes no time to speak of.
constexpr CommandNumber always_surveyed = 10'000;

/// Counts without following objects, and notices whatever a survey would have to explain.
class Skimmer {
 public:
  /// Returns false if something is amiss.
  bool skim(const TraceFile& trace, size_t block) {
    if (const auto counts = trace.counts_of(block); counts && counts->notable == 0 && survey_.launches.count > 0) {
      survey_.commands += counts->commands;
      survey_.launches.count += counts->launches;
      return true;
    }
    const Bytes records = trace.read_block(block);
    for (ByteSpan rest = records; !rest.empty();) {
      Envelope envelope = take_envelope(rest);
      if (envelope.takes_number()) ++survey_.commands;
      const bool first_launch = envelope.kind == Launch::record_kind && survey_.launches.count++ == 0;
      if ((first_launch || !envelope.is_routine()) && !follow(decoder_.decode(envelope.whole))) return false;
    }
    return true;
  }

  std::optional<Survey> result() {
    if (!unfinished_.empty()) return std::nullopt;
    warn_of_unread_window(survey_);
    for (const Note& note : survey_.facts.notes) {
      if (note.kind == NoteKind::gap) return std::nullopt;
      if (note.kind == NoteKind::warning) survey_.warnings.push_back(note.text);
    }
    for (const Device& device : survey_.facts.devices) {
      if (!survey_.device || device.id == launch_device_) survey_.device = device;
    }
    return std::move(survey_);
  }

 private:
  bool follow(Record&& record) {
    if (auto* command = std::get_if<Command>(&record)) return follow(Step(survey_.commands, std::move(*command)));
    const auto* outcome = std::get_if<Outcome>(&record);
    const auto* payload = std::get_if<Payload>(&record);
    if (outcome != nullptr || (payload != nullptr && payload->role != PayloadRole::provisional_upload))
      unfinished_.erase(annotated_command(record));
    if (outcome != nullptr) return outcome->status == 0;
    survey_.facts.take(std::move(record));
    return true;
  }

  bool follow(const Step& step) {
    const bool builds = step.as<Build>() != nullptr || step.as<Link>() != nullptr;
    if (builds) ++survey_.builds;
    if (is_readback(step)) ++survey_.readbacks;
    if (builds || is_readback(step) || is_upload(step)) unfinished_.insert(step.number);
    if (const auto* queue = step.as<CreateQueue>(); queue != nullptr && survey_.launches.count == 0)
      queue_devices_[queue->id] = queue->device;
    if (const auto* launch = step.as<Launch>()) launch_device_ = queue_devices_[launch->on.queue];
    if (const auto* window = step.as<WindowStart>()) {
      survey_.is_window = true;
      survey_.launches.first = window->first_launch;
    }
    const auto* set = step.as<SetUserEvent>();
    return set == nullptr || set->status >= 0;
  }

  Decoder decoder_;
  Survey survey_;
  std::unordered_set<CommandNumber> unfinished_;
  std::unordered_map<Id, Id> queue_devices_;
  Id launch_device_ = 0;
};

}  // namespace

Survey skim_trace(const TraceFile& trace) {
  if (trace.ending() != Ending::complete) return survey_trace(trace);
  Skimmer skimmer;
  for (size_t block = 0; block < trace.blocks().size(); ++block) {
    throw_if_interrupted();
    if (!skimmer.skim(trace, block)) return survey_trace(trace);
  }
  std::optional<Survey> survey = skimmer.result();
  return survey && survey->commands > always_surveyed ? std::move(*survey) : survey_trace(trace);
}

}  // namespace clr
