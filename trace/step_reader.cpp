#include "trace/step_reader.hpp"

#include "trace/error.hpp"

namespace clr {

StepReader::StepReader(const TraceFile& trace) : trace_(trace) {
  for (size_t index = 0; index < trace.blocks().size(); ++index) {
    const TraceFile::RecordBlock& block = trace.blocks()[index];
    if (block.oldest_annotated != 0 && block.oldest_annotated < block.first_command) {
      looking_back_.emplace(block.oldest_annotated, index);
    }
  }
}

bool StepReader::next(Step& step) {
  while (steps_.empty()) {
    if (next_block_ == trace_.blocks().size()) return false;
    load_block();
  }
  step = std::move(steps_.front());
  steps_.pop_front();
  return true;
}

void StepReader::gather_late_annotations(size_t block) {
  const Bytes records = trace_.read_block(block);
  try {
    for (ByteSpan rest = records; !rest.empty();) {
      Envelope envelope = take_envelope(rest);
      if (!envelope.is_annotation()) continue;
      Record record = decoder_.decode(envelope.whole);
      const CommandNumber command = annotated_command(record);
      if (command < trace_.blocks()[block].first_command) late_.emplace(std::pair(command, block), std::move(record));
    }
  } catch (const Error& error) {
    trace_.damaged_block(block, error.what());
  }
}

void StepReader::accept(Record&& record, std::vector<Step*>& numbered, CommandNumber first) {
  const auto add_command = [&](Command& command) {
    const auto* await = std::get_if<Await>(&command);
    if (await == nullptr) {
      numbered.push_back(&steps_.emplace_back(first + numbered.size(), std::move(command)));
      return;
    }
    Step* last = steps_.empty() ? nullptr : &steps_.back();
    const Enqueue* on = last != nullptr && last->number == await->command ? enqueue_of(last->command) : nullptr;
    if (on != nullptr && on->blocking) {
      last->returned = true;
    } else {
      steps_.emplace_back(0, std::move(command));
    }
  };
  const auto add_annotation = [&](auto& annotation) {
    if (annotation.command < first) return;
    if (annotation.command - first >= numbered.size()) throw Error("an annotation comes before its command");
    annotate(*numbered[annotation.command - first], std::move(record));
  };
  std::visit(Overloaded{add_command, add_annotation, [&](Origin& origin) { facts_.origin = std::move(origin); },
                        [&](Device& device) { facts_.devices.push_back(std::move(device)); },
                        [&](Note& note) { facts_.notes.push_back(std::move(note)); },
                        [&](Stop& stop) { facts_.stop = std::move(stop); },
                        [&](Dossier& dossier) { facts_.dossier = std::move(dossier); }},
             record);
}

void StepReader::load_block() {
  const size_t block = next_block_++;
  const CommandNumber first = trace_.blocks()[block].first_command;
  const Bytes records = trace_.read_block(block);
  std::vector<Step*> numbered;
  try {
    for (ByteSpan rest = records; !rest.empty();) accept(decoder_.decode(rest), numbered, first);
  } catch (const Error& error) {
    trace_.damaged_block(block, error.what());
  }
  const CommandNumber end = first + numbered.size();
  if (next_block_ < trace_.blocks().size() && trace_.blocks()[next_block_].first_command != end) {
    trace_.damaged_block(block, "a frame does not hold the commands that it claims");
  }
  while (!looking_back_.empty() && looking_back_.begin()->first < end) {
    gather_late_annotations(looking_back_.begin()->second);
    looking_back_.erase(looking_back_.begin());
  }
  for (auto late = late_.begin(); late != late_.end() && late->first.first < end; late = late_.erase(late)) {
    if (late->first.first >= first) annotate(*numbered[late->first.first - first], std::move(late->second));
  }
}

}  // namespace clr
