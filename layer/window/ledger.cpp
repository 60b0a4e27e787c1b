#include "layer/window/ledger.hpp"

#include <set>

#include "trace/image.hpp"
#include "trace/references.hpp"

namespace clr::layer {
namespace {

uint64_t own_memory_of(const Command& command) {
  return std::visit(
      Overloaded{[](const CreateBuffer& each) { return each.backing.memory == 0 ? each.size : 0; },
                 [](const CreateImage& each) { return each.parent == 0 ? image_rows(each).packed_size() : 0; },
                 [](const Allocate& each) { return each.size; }, [](const auto&) { return uint64_t{0}; }},
      command);
}

bool is_pointed_to(const Step& creation) {
  return creation.as<CreateBuffer>() != nullptr || creation.as<CreateSubBuffer>() != nullptr ||
         creation.as<Allocate>() != nullptr;
}

/// Data that is uploaded may point into any allocation, so those come before all other memory.
bool comes_early(const Step& step) { return step.as<CreateContext>() != nullptr || step.as<Allocate>() != nullptr; }

}  // namespace

Ledger::History* Ledger::find(Id id) const {
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second.get();
}

void Ledger::add_step(Id id, const Command& command, CommandNumber number) {
  if (id != 0 && id == object_made(command)) live_[id] = std::make_shared<History>();
  History* history = find(id);
  if (history == nullptr) return;
  history->steps.emplace(++steps_so_far_, Step(number, command));
  for (const Id used : objects_used(command)) {
    const auto needed = live_.find(used);
    if (used != id && needed != live_.end() && std::ranges::count(history->needs, needed->second) == 0)
      history->needs.push_back(needed->second);
  }
  history->memory_bytes += own_memory_of(command);
  memory_bytes_ += own_memory_of(command);
  has_objects_ = true;
}

void Ledger::set_argument(const SetArg& argument) {
  History* kernel = find(argument.kernel);
  if (kernel == nullptr) return;
  Argument& kept = kernel->arguments[argument.index];
  kept.command = argument;
  const History* object = argument.object != 0 ? find(argument.object) : nullptr;
  kept.may_be_null = object != nullptr && is_pointed_to(object->steps.begin()->second);
}

// A clone stands alone, so that a chain of them keeps nothing alive.
void Ledger::clone(const CloneKernel& command) {
  const History* source = find(command.source);
  if (source == nullptr) return;
  const auto copy = live_[command.id] = std::make_shared<History>(*source);
  Step creation = copy->steps.begin()->second;
  creation.as<CreateKernel>()->id = command.id;
  creation.number = 0;
  copy->steps = {{++steps_so_far_, creation}};
}

void Ledger::forget(Id id) {
  const auto gone = live_.extract(id);
  if (!gone) return;
  memory_bytes_ -= gone.mapped()->memory_bytes;
  kernels_.erase(gone.mapped()->steps.begin()->second.number);
}

void Ledger::end_build(const Outcome& outcome) {
  const auto build = builds_.extract(outcome.command);
  const auto found = build ? live_.find(build.mapped()) : live_.end();
  if (found == live_.end()) return;
  auto& steps = found->second->steps;
  if (outcome.status != 0 && steps.begin()->second.number == outcome.command) return forget(found->first);
  // What was made from an earlier build needs that build.
  const bool replaces_earlier = outcome.status == 0 && found->second.use_count() == 1;
  std::erase_if(steps, [&](const auto& entry) {
    const Step& step = entry.second;
    return step.number == outcome.command ? outcome.status != 0 : replaces_earlier && step.as<Build>() != nullptr;
  });
  for (auto& [place, step] : steps) {
    if (step.number == outcome.command) step.outcome = outcome;
  }
}

void Ledger::follow_command(const Command& command, CommandNumber number) {
  if (enqueue_of(command) != nullptr) return;
  const auto add_to = [&](Id id) { add_step(id, command, number); };
  const auto add_build = [&](Id program) {
    add_to(program);
    builds_[number] = program;
  };
  const std::lock_guard lock(mutex_);
  std::visit(
      Overloaded{[&](const Release& each) { forget(each.id); }, [&](const CloneKernel& each) { clone(each); },
                 [&](const Build& each) { add_build(each.program); }, [&](const Link& each) { add_build(each.id); },
                 [&](const SetSpecConstant& each) { add_to(each.program); },
                 [&](const SetDefaultQueue& each) { add_to(each.queue); },
                 [&](const SetUserEvent& each) { each.status == 0 ? forget(each.event) : add_to(each.event); },
                 [&](const UnsupportedCall& each) {
                   unsupported_.try_emplace({each.function, each.memories.empty()}, each);
                 },
                 [&](const CreateKernel& each) {
                   add_to(each.id);
                   kernels_[number] = each.id;
                 },
                 [&](const SetArg& each) { set_argument(each); },
                 [&](const SetExecInfo& each) {
                   if (History* kernel = find(each.kernel)) kernel->exec_info[each.name] = each;
                 },
                 [&](const auto&) {
                   if (const Id made = object_made(command)) add_to(made);
                 }},
      command);
}

void Ledger::follow_arguments(ArgumentRecords arguments) {
  const std::lock_guard lock(mutex_);
  for (ByteSpan rest = arguments.bytes; !rest.empty();) {
    ShortArgument::read(ShortArgument::take_last_alike(rest), reused_argument_);
    set_argument(reused_argument_);
  }
}

void Ledger::follow(const Record& record, CommandNumber number) {
  if (const auto* command = std::get_if<Command>(&record)) return follow_command(*command, number);
  if (std::holds_alternative<Payload>(record)) return;
  const std::lock_guard lock(mutex_);
  if (const auto* outcome = std::get_if<Outcome>(&record)) {
    end_build(*outcome);
  } else if (const auto* signature = std::get_if<Signature>(&record)) {
    const auto kernel = kernels_.extract(signature->command);
    if (kernel) find(kernel.mapped())->steps.begin()->second.parameters = signature->parameters;
  } else {
    facts_.push_back(record);
  }
}

// An argument may outlive its object. A replay of the whole run passes null for it then.
void Ledger::add_settings(const History& kernel, Id id, std::vector<Step>& steps) const {
  const auto is_gone = [&](Id object) { return object != 0 && !live_.contains(object); };
  for (const auto& [index, argument] : kernel.arguments) {
    if (!is_gone(argument.command.object)) {
      steps.emplace_back(0, argument.command).as<SetArg>()->kernel = id;
    } else if (argument.may_be_null) {
      steps.emplace_back(0, SetArg{id, index, ArgKind::null_pointer});
    }
  }
  for (auto [name, info] : kernel.exec_info) {
    info.kernel = id;
    const size_t erased = std::erase_if(info.pointers, [&](const Address& each) { return is_gone(each.memory); });
    if (erased == 0 || !info.pointers.empty()) steps.emplace_back(0, std::move(info));
  }
}

Ledger::Objects Ledger::objects() const {
  const std::lock_guard lock(mutex_);
  std::map<Id, const History*> needed;
  std::vector<const History*> unvisited;
  for (const auto& [id, history] : live_) unvisited.push_back(history.get());
  while (!unvisited.empty()) {
    const History* history = unvisited.back();
    unvisited.pop_back();
    if (!needed.emplace(object_made(history->steps.begin()->second.command), history).second) continue;
    for (const auto& input : history->needs) unvisited.push_back(input.get());
  }
  Objects objects{facts_};
  // What these did to memory is in the snapshot, but some of them bear on all later commands.
  for (const auto& [function, call] : unsupported_) objects.making.emplace_back(0, call);
  std::map<std::pair<bool, uint64_t>, const Step*> ordered;
  for (const auto& [id, history] : needed) {
    for (const auto& [place, step] : history->steps) ordered[{!comes_early(step), place}] = &step;
    if (!live_.contains(id)) objects.released.push_back(id);
  }
  for (const auto& [place, step] : ordered) objects.making.push_back(*step);
  for (const auto& [id, history] : needed) add_settings(*history, id, objects.making);
  return objects;
}

bool Ledger::has_build_under_way() const {
  const std::lock_guard lock(mutex_);
  return !builds_.empty();
}

bool Ledger::has_unsupported_calls() const {
  const std::lock_guard lock(mutex_);
  return !unsupported_.empty();
}

}  // namespace clr::layer
