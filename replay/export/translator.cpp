// Contexts, queues, events and ordering.

#include "replay/export/translator.hpp"

namespace clr::repro {
namespace {

constexpr Constants queue_properties{"QUEUE_", "command_queue_properties", 0,
                                     "OUT_OF_ORDER_EXEC_MODE_ENABLE PROFILING_ENABLE ON_DEVICE ON_DEVICE_DEFAULT"};
constexpr Constants addressing_modes{"ADDRESS_", "addressing_mode", CL_ADDRESS_NONE,
                                     "NONE CLAMP_TO_EDGE CLAMP REPEAT MIRRORED_REPEAT"};
constexpr Constants filter_modes{"FILTER_", "filter_mode", CL_FILTER_NEAREST, "NEAREST LINEAR"};

std::string type_in_c(std::string_view kind) {
  if (kind.empty()) return std::string(host_pointer);
  return kind == "MemObject" ? "cl_mem" : kind == "CommandQueue" ? "cl_command_queue" : "cl_" + lower_case(kind);
}

}  // namespace

void Translator::look_ahead(const Expectations& expectations) {
  Order order;
  const auto count = [&](const Numbers& events) {
    for (const CommandNumber event : events) ++event_uses_[event];
  };
  expectations.for_each_step([&](const Item& item) {
    const Plan plan = order.follow(item.step);
    count(plan.before.events);
    count(plan.after.events);
    // Setting a user event is counted where it is made, so that one which is never set is never released.
    if (item.step.as<SetUserEvent>() == nullptr) count(plan.wait_list);
    if (item.step.as<CreateUserEvent>() != nullptr) count({item.step.number});
    if (const auto* kernel = item.step.as<CreateKernel>()) {
      hints_[kernel->id] = kernel->name;
      hints_.try_emplace(kernel->program, kernel->name);
    }
    if (const auto* clone = item.step.as<CloneKernel>()) hints_[clone->id] = item.effects.kernel->name;
    for (const Access& access : item.effects.accesses) {
      if (!access.argument) continue;
      for (const Id id : {access.memory->id, access.memory->root})
        uses_.try_emplace(id, Typing::by_argument(item.effects.kernel, access));
    }
  });
  Waiting at_end;
  order.drain(at_end);
  count(at_end.events);
  for (const auto& [id, use] : uses_) hints_[id] = described(use.kernel, use.argument).name;
}

Inventory Translator::write(const Expectations& expectations) {
  look_ahead(expectations);
  expectations.for_each_step([&](const Item& item) {
    item_ = &item;
    plan_ = order_.follow(item.step);
    wait(plan_.before);
    if (!plan_.left_out) std::visit([this](const auto& command) { this->add(command); }, item.step.command);
    for (const CommandNumber event : plan_.wait_list) used_event(event);
    wait(plan_.after);
  });
  Waiting at_end;
  order_.drain(at_end);
  wait(at_end);
  remarks_.add(types_.warnings());
  return inventory_;
}

const std::string& Translator::declare(Id id, std::string_view noun, std::string_view kind, Id context) {
  objects_[id] = {script_.variable(hint(id), noun, type_in_c(kind)), kind, context};
  return name(id);
}

void Translator::release(const std::string& variable, std::string_view kind) {
  script_.say(phrase::release, {variable, std::string(kind)});
  script_.drop(variable);
}

void Translator::used_event(CommandNumber number) {
  if (--event_uses_.at(number) == 0) release(events_.extract(number).mapped(), "Event");
}

void Translator::wait(const Waiting& waiting) {
  for (const CommandNumber event : waiting.events) {
    script_.say(phrase::wait, {events_.at(event)});
    used_event(event);
  }
  for (const Id queue : waiting.queues) script_.say(phrase::finish, {name(queue)});
  for (const CommandNumber number : waiting.completed)
    if (const auto action = on_completion_.extract(number)) action.mapped()();
}

Translator::Ordering Translator::ordering() {
  const Step& step = item_->step;
  Ordering on{name(enqueue_of(step.command)->queue), plan_.blocking};
  for (const CommandNumber event : plan_.wait_list) on.waits.push_back(events_.at(event));
  if (event_uses_.contains(step.number)) on.event = events_[step.number] = script_.variable("", "event", "cl_event");
  return on;
}

void Translator::enqueue(const Phrase& phrase, const Words& arguments, const Ordering& on) {
  const bool has_event = !on.event.empty();
  const Words closing{has_event ? "&" + on.event : "NULL", std::to_string(on.waits.size()), joined(on.waits, ", ")};
  script_.say(phrase, arguments,
              {{'Q', on.queue},
               {'B', script_.spell(on.blocking ? phrase::yes : phrase::no)},
               {'W', script_.spell(on.waits.empty() ? phrase::no_waits : phrase::waits, closing)},
               {'E', has_event ? on.event + " = " : ""},
               {'V', has_event ? on.event : "_"}});
}

void Translator::add(const CreateContext& command) {
  script_.say(phrase::create_context, {declare(command.id, "context", "Context")});
}

void Translator::add(const CreateQueue& command) {
  if (trace_.survey.device && command.device != trace_.survey.device->id)
    remarks_.add("the application used several devices, and the program puts all their queues on one");
  const std::string queue = declare(command.id, "queue", "CommandQueue", command.context);
  std::string properties = script_.constant(queue_properties, command.properties);
  const bool on_device = (command.properties & CL_QUEUE_ON_DEVICE) != 0;
  if (!on_device && command.hints.size() < 2) {
    if ((command.properties & ~uint64_t{CL_QUEUE_PROFILING_ENABLE}) != 0)
      properties = script_.spell(phrase::supported_properties, {properties});
    return script_.say(phrase::create_queue, {queue, name(command.context), properties});
  }
  Words list{"CL_QUEUE_PROPERTIES", properties};
  if (command.size != 0) list.insert(list.end(), {"CL_QUEUE_SIZE", std::to_string(command.size)});
  // On another platform the list ends before the hints.
  for (size_t at = 0; at + 1 < command.hints.size(); at += 2) {
    const Words choice{script_.spell(phrase::on_reported_platform), formatted("{:#x}u", command.hints[at]), "0"};
    list.insert(list.end(), {script_.spell(phrase::either, choice), formatted("{:#x}", command.hints[at + 1])});
  }
  script_.say(phrase::create_queue_from_list, {queue, name(command.context), joined(list, ", ")});
}

void Translator::add(const SetDefaultQueue& command) {
  script_.say(phrase::set_default_queue, {name(objects_.at(command.queue).context), name(command.queue)});
}

void Translator::add(const CreateSampler& command) {
  script_.say(phrase::create_sampler,
              {declare(command.id, "sampler", "Sampler"), name(command.context),
               script_.spell(command.normalized ? phrase::yes : phrase::no),
               script_.constant(addressing_modes, command.addressing), script_.constant(filter_modes, command.filter)});
}

// Events are released after their last use instead, and contexts never: other objects' calls need their names.
void Translator::add(const Release& command) {
  sources_.erase(command.id);
  const auto found = objects_.find(command.id);
  if (found == objects_.end() || found->second.kind == "Context") return;
  const Object object = std::move(objects_.extract(found).mapped());
  const auto memory = memories_.extract(command.id);
  // A map that is still held back will show nothing.
  for (const auto& [id, mapping] : mappings_)
    if (mapping.command.from.memory == command.id) on_completion_.erase(mapping.number);
  if (!object.kind.empty()) return release(object.name, object.kind);
  if (memory.mapped().freed) return;
  const bool is_svm = memory.mapped().info->allocation == AllocationKind::svm;
  script_.say(is_svm ? phrase::free_svm : phrase::free_usm, {object.name, name(object.context)});
}

void Translator::add(const Marker& command) { enqueue(command.barrier ? phrase::barrier : phrase::marker, {}); }

void Translator::add(const Migrate& command) {
  Words objects;
  for (const Id id : command.memories)
    if (!memories_.at(id).info->allocation) objects.push_back(name(id));
  const Words arguments{std::to_string(objects.size()), joined(objects, ", "), std::to_string(command.flags)};
  if (!objects.empty()) return enqueue(phrase::migrate, arguments);
  const Ordering on = ordering();
  if (on.waits.empty() && on.event.empty()) return;
  if (!on.waits.empty() || order_.is_in_order(command.on.queue)) return enqueue(phrase::marker, {}, on);
  // A marker with an empty list would wait for all of an out-of-order queue, which this command did not.
  script_.say(phrase::create_user_event, {on.event, name(objects_.at(command.on.queue).context)});
  script_.say(phrase::set_user_event, {on.event, "0"});
}

void Translator::add(const CreateUserEvent& command) {
  const std::string event = events_[item_->step.number] = script_.variable("", "user_event", "cl_event");
  script_.say(phrase::create_user_event, {event, name(command.context)});
}

void Translator::add(const SetUserEvent& command) {
  script_.say(phrase::set_user_event, {events_.at(plan_.wait_list[0]), std::to_string(command.status)});
}

void Translator::add(const Flush& command) { script_.say(phrase::flush, {name(command.queue)}); }
// The plan holds all that these do.
void Translator::add(const Finish&) {}
void Translator::add(const Wait&) {}
void Translator::add(const Await&) {}
// Expectations::for_each_step() leaves these out, or refuses them.
void Translator::add(const FailedCall&) {}
void Translator::add(const UnsupportedCall&) {}
void Translator::add(const WindowStart&) {}

}  // namespace clr::repro
