#include "replay/rewrite/runnable.hpp"

namespace clr {

Rewrite keep_runnable(const Survey& survey) {
  return [&survey, tracker = std::make_shared<Tracker>()](Step&& step, const Emit& emit) {
    const auto is_unknown = [&](Id event) { return tracker->find<Tracker::Event>(event) == nullptr; };
    Enqueue* on = enqueue_of(step.command);
    if (on != nullptr) std::erase_if(on->wait, is_unknown);
    if (auto* wait = step.as<Wait>()) std::erase_if(wait->events, is_unknown);
    const Effects& effects = tracker->apply(step);
    if (!is_attempted(step)) return;
    // Taking a binary makes some drivers compile every kernel, so it is done only where the binary is used.
    if (const auto* binary = step.as<ExportBinary>(); binary != nullptr && !survey.binaries_used.contains(binary->id))
      return;
    const bool nothing_to_write = (step.as<Write>() != nullptr || step.as<HostStore>() != nullptr) && !step.upload;
    if (effects.obstacle.empty() && !nothing_to_write) return emit(std::move(step));
    if (on != nullptr && tracker->find<CreateQueue>(on->queue) != nullptr) emit({step.number, Migrate{*on}});
  };
}

Rewrite prefill_fresh_memory(const Survey& survey, Bytes pattern) {
  return [&survey, pattern = std::move(pattern)](Step&& step, const Emit& emit) {
    Id created = 0;
    if (const auto* buffer = step.as<CreateBuffer>()) created = buffer->id;
    if (const auto* image = step.as<CreateImage>()) created = image->id;
    if (const auto* allocation = step.as<Allocate>()) created = allocation->id;
    const bool fresh = !step.upload && survey.read_while_fresh.contains(created);
    emit(std::move(step));
    if (fresh) emit({added_number(), Prefill{created, pattern}});
  };
}

Rewrite serialise(CommandNumber last) {
  return [last](Step&& step, const Emit& emit) {
    const CommandNumber enqueued = enqueue_of(step.command) != nullptr ? step.number : 0;
    emit(std::move(step));
    if (enqueued != 0 && enqueued <= last) emit({0, Await{enqueued}});
  };
}

}  // namespace clr
