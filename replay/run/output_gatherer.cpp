#include "replay/run/output_gatherer.hpp"

#include <utility>

namespace clr {
namespace {

constexpr uint64_t most_bytes = 32U << 20;

}  // namespace

void OutputGatherer::collect() {
  if (!std::exchange(may_have_printed_, false)) return;
  session_.drain();
  const std::string text = session_.take_output();
  bytes_ += text.empty() ? 0 : text.size() + sizeof(LaunchOutput);
  if (bytes_ <= most_bytes) launches_.back().text += text;
}

void OutputGatherer::approach(const Step& step) {
  collect();
  const Effects& effects = tracker_.apply(step);
  // The launches that it lets go count as the last one.
  may_have_printed_ = step.as<SetUserEvent>() != nullptr && !launches_.empty();
  if (step.as<Launch>() == nullptr || !effects.kernel) return;
  const ProgramRef& program = effects.kernel->program;
  if (!programs_.contains(program)) programs_[program] = printing_of(program, chunks_);
  const Printing& printing = programs_.at(program);
  if (!printing.prints) return;
  session_.drain();
  session_.take_output();
  if (!launches_.empty() && launches_.back().text.empty()) launches_.pop_back();
  launches_.push_back({step.number, "", printing.in_pieces, printing.has_addresses});
  may_have_printed_ = true;
}

std::optional<std::vector<LaunchOutput>> OutputGatherer::finish() {
  collect();
  if (session_.stop() || bytes_ > most_bytes) return std::nullopt;
  if (!launches_.empty() && launches_.back().text.empty()) launches_.pop_back();
  return std::move(launches_);
}

}  // namespace clr
