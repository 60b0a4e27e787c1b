#include "trace/step_reader.hpp"

#include "trace/error.hpp"
#include "trace/limits.hpp"

namespace clr {

namespace {

/// About what a value takes in memory.
template <class T>
uint64_t memory_size_of(const T& value) {
  uint64_t memory_size = sizeof value;
  if constexpr (std::is_same_v<T, std::string>) {
    memory_size += value.size();
  } else if constexpr (requires { value.fields(); }) {
    memory_size = std::apply([](const auto&... members) { return (memory_size_of(members) + ...); }, value.fields());
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& element : value) memory_size += memory_size_of(element);
  }
  return memory_size;
}

/// With its node in a map.
uint64_t waiting_size(const Bytes& record) { return record.size() + 128; }

}  // namespace

void Facts::take(Record&& record) {
  const auto keep = [&](auto& list, auto& fact, const Ceiling& ceiling) {
    ceiling.check(list.size() + 1);
    memory_size += memory_size_of(fact);
    limits::fact_bytes.check(memory_size);
    list.push_back(std::move(fact));
  };
  std::visit(
      Overloaded{[](const Command&) {}, [](const Payload&) {}, [](const Outcome&) {}, [](const Signature&) {},
                 [&](Origin& fact) { origin = std::move(fact); },
                 [&](Device& fact) { keep(devices, fact, limits::devices); },
                 [&](Note& fact) { keep(notes, fact, limits::notes); }, [&](Stop& fact) { stop = std::move(fact); },
                 [&](FaultSummary& fact) { fault_summary = std::move(fact); }},
      record);
}

StepReader::StepReader(const TraceFile& trace) : trace_(trace) {
  for (size_t index = 0; index < trace.blocks().size(); ++index) {
    const RecordBlock& block = trace.blocks()[index];
    if (block.oldest_annotated != 0 && block.oldest_annotated < block.first_command) {
      looking_back_.emplace(block.oldest_annotated, index);
    }
  }
}

bool StepReader::next(Step& step) {
  while (rest_.empty()) {
    if (next_block_ == trace_.blocks().size()) return false;
    load_block();
  }
  try {
    take_step(step);
  } catch (const Error& error) {
    rest_ = {};
    trace_.damaged_block(next_block_ - 1, error.what());
  }
  return true;
}

void StepReader::skip_to_command() {
  for (ByteSpan after = rest_; !after.empty() && !take_envelope(after).is_command();) rest_ = after;
}

void StepReader::follow_devices(Step& step) {
  const auto device_of = [this](Id object) {
    const auto found = first_devices_.find(object);
    return found != first_devices_.end() ? found->second : nullptr;
  };
  if (const auto* context = step.as<CreateContext>(); context != nullptr && !context->devices.empty()) {
    const auto device = std::ranges::find(facts_.devices, context->devices[0], &Device::id);
    if (device == facts_.devices.end()) return;
    // A device's own id leads to its one copy.
    if (!device_of(device->id)) first_devices_[device->id] = std::make_shared<const Device>(*device);
    first_devices_[context->id] = device_of(device->id);
  } else if (const auto* program = step.as<CreateProgram>()) {
    first_devices_[program->id] = device_of(program->context);
  } else if (auto* build = step.as<Build>()) {
    build->compiled_for = device_of(build->program);
  } else if (const auto* release = step.as<Release>()) {
    first_devices_.erase(release->id);
  }
}

void StepReader::take_step(Step& step) {
  step.drop_annotations();
  decoder_.decode_command(rest_, step.command);
  skip_to_command();
  step.number = step.as<Await>() != nullptr ? 0 : next_number_++;
  if (step.number == 0) return;
  follow_devices(step);
  for (; !annotations_.empty() && annotations_.front().first == step.number; annotations_.pop_front())
    annotate(step, decoder_.decode(annotations_.front().second));
  for (auto late = late_.begin(); late != late_.end() && late->first.first <= step.number; late = late_.erase(late)) {
    late_size_ -= waiting_size(late->second);
    ByteSpan record = late->second;
    if (late->first.first == step.number) annotate(step, decoder_.decode(record));
  }
  while (!rest_.empty() && rest_[0] == Await::record_kind) {
    const Enqueue* on = enqueue_of(step.command);
    if (on == nullptr || !on->blocking) return;
    ByteSpan after = rest_;
    if (std::get<Await>(std::get<Command>(decoder_.decode(after))).command != step.number) return;
    step.returned = true;
    rest_ = after;
    skip_to_command();
  }
}

void StepReader::gather_late_annotations(size_t block) {
  const Bytes records = trace_.read_block(block);
  try {
    for (ByteSpan rest = records; !rest.empty();) {
      const Envelope envelope = take_envelope(rest);
      if (!envelope.is_annotation()) continue;
      const CommandNumber command = envelope.annotated_command();
      if (command >= trace_.blocks()[block].first_command) continue;
      Bytes record(envelope.whole.begin(), envelope.whole.end());
      late_size_ += waiting_size(record);
      limits::waiting_bytes.check(late_size_);
      late_.emplace(std::pair(command, block), std::move(record));
    }
  } catch (const Error& error) {
    trace_.damaged_block(block, error.what());
  }
}

void StepReader::look_ahead(const Envelope& envelope, CommandNumber end) {
  if (envelope.is_annotation()) {
    const CommandNumber command = envelope.annotated_command();
    if (command >= end) throw Error("an annotation comes before its command");
    // The reader finds late annotations by this number, and would never apply one that lies before it.
    const CommandNumber oldest = trace_.blocks()[next_block_ - 1].oldest_annotated;
    if (command != 0 && command < next_number_ && (oldest == 0 || command < oldest))
      throw Error("a frame annotates an earlier command than it claims");
    if (command >= next_number_) annotations_.emplace_back(command, envelope.whole);
    return;
  }
  ByteSpan whole = envelope.whole;
  facts_.take(decoder_.decode(whole));
}

void StepReader::load_block() {
  const size_t block = next_block_++;
  next_number_ = trace_.blocks()[block].first_command;
  CommandNumber end = next_number_;
  annotations_.clear();
  records_ = trace_.read_block(block);
  try {
    for (ByteSpan rest = records_; !rest.empty();) {
      const Envelope envelope = take_envelope(rest);
      if (!envelope.is_command()) look_ahead(envelope, end);
      if (envelope.takes_number()) ++end;
    }
  } catch (const Error& error) {
    trace_.damaged_block(block, error.what());
  }
  if (next_block_ < trace_.blocks().size() && trace_.blocks()[next_block_].first_command != end) {
    trace_.damaged_block(block, "a frame does not hold the commands that it claims");
  }
  std::stable_sort(annotations_.begin(), annotations_.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  // A caller who carries on after damage in a later block still gets this one's steps.
  rest_ = records_;
  skip_to_command();
  while (!looking_back_.empty() && looking_back_.begin()->first < end) {
    gather_late_annotations(looking_back_.begin()->second);
    looking_back_.erase(looking_back_.begin());
  }
}

}  // namespace clr
