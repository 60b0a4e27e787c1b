// Objects: their creation, their release, and what programs and kernels are made of.

#include "replay/state/tracker.hpp"

#include "replay/state/soundness.hpp"
#include "trace/descriptions.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"
#include "trace/references.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

void add_input(ProgramInfo& program, const ProgramRef& input) {
  program.parts += input->parts;
  limits::program_parts.check(program.parts);
  program.inputs.push_back(input);
}

}  // namespace

bool is_readback(const Step& step) {
  if (step.failed()) return false;
  if (const auto* map = step.as<Map>()) return (map->flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0;
  return step.as<Read>() != nullptr || step.as<HostLoad>() != nullptr;
}

bool is_upload(const Step& step) {
  constexpr uint64_t from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  if (step.failed()) return false;
  if (const auto* write = step.as<Write>()) return !write->native || step.upload;
  if (const auto* unmap = step.as<Unmap>()) return unmap->written;
  if (const auto* buffer = step.as<CreateBuffer>())
    return (buffer->flags & from_host) != 0 && buffer->backing.memory == 0;
  if (const auto* image = step.as<CreateImage>()) return (image->flags & from_host) != 0 && image->parent == 0;
  return step.as<HostStore>() != nullptr;
}

bool is_attempted(const Step& step) {
  if (step.failed())
    return (step.as<Build>() != nullptr || step.as<Link>() != nullptr) && is_compiler_failure(step.outcome->status);
  return step.as<FailedCall>() == nullptr && step.as<UnsupportedCall>() == nullptr;
}

const Effects& Tracker::apply(const Step& step) {
  step_ = &step;
  effects_.accesses.clear();
  effects_.kernel = nullptr;
  effects_.launch = 0;
  effects_.obstacle.clear();
  effects_.is_corrupt = false;
  const Enqueue* on = enqueue_of(step.command);
  highest_id_ = std::max({highest_id_, object_made(step.command), on != nullptr ? on->event : 0});
  if (step.failed() && !is_attempted(step)) return effects_;
  // The event is made even if the command has an obstacle: a replay keeps its place in the order.
  if (on != nullptr && need<CreateQueue>(on->queue) != nullptr && on->event != 0) create(on->event, Event());
  if (const char* reason = invalid_value(step.command)) obstruct(reason);
  const auto follow_in_context = [this](const auto& command) {
    if constexpr (requires { command.context; }) need<CreateContext>(command.context);
    follow(command);
  };
  std::visit(follow_in_context, step.command);
  return effects_;
}

void Tracker::obstruct(std::string reason) {
  if (effects_.obstacle.empty()) effects_.obstacle = std::move(reason);
}

void Tracker::call_corrupt(std::string reason) {
  effects_.obstacle = std::move(reason);
  effects_.is_corrupt = true;
}

void Tracker::miss(Id id) {
  if (id > highest_id_) return call_corrupt(formatted("it uses object {}, which nothing has made", id));
  obstruct("it uses an object that was not recorded");
}

void Tracker::create(Id id, Object object) {
  if (id == 0 || objects_.contains(id)) call_corrupt("it reuses the number of another object");
  if (effects_.obstacle.empty()) objects_.emplace(id, std::move(object));
}

void Tracker::follow(const CreateContext& command) { create(command.id, command); }

void Tracker::follow(const CreateQueue& command) { create(command.id, command); }

void Tracker::follow(const SetDefaultQueue& command) { need<CreateQueue>(command.queue); }

void Tracker::follow(const Release& command) { objects_.erase(command.id); }

void Tracker::follow(const CreateSampler& command) { create(command.id, command); }

void Tracker::follow(const CreateProgram& command) {
  ProgramInfo program{command};
  if (command.form == ProgramForm::exported_binary) {
    if (const auto* binary = need<ExportedBinary>(command.binary)) add_input(program, binary->program);
  }
  create(command.id, std::make_shared<const ProgramInfo>(std::move(program)));
}

void Tracker::follow(const ExportBinary& command) {
  if (const auto* program = need<ProgramRef>(command.program)) create(command.id, ExportedBinary{*program});
}

void Tracker::follow(const Build& command) {
  auto* program = need<ProgramRef>(command.program);
  if (program == nullptr) return;
  const ProgramInfo& old = **program;
  ProgramInfo built{old.creation, command, {}, old.inputs, old.link, old.constants, step_->number, old.parts};
  uint64_t header_bytes = 0;
  for (const EmbeddedHeader& header : command.headers) {
    const auto* source = need<ProgramRef>(header.program);
    if (source == nullptr) continue;
    header_bytes += (*source)->creation.content.size;
    limits::included_bytes.check(header_bytes);
    built.headers.emplace(header.name, (*source)->creation.content);
  }
  *program = std::make_shared<const ProgramInfo>(std::move(built));
  // A replay leaves the build out, and no kernel could be made.
  if (!effects_.obstacle.empty()) objects_.erase(command.program);
}

void Tracker::follow(const Link& command) {
  ProgramInfo program{.creation = {command.id, command.context}, .link = command, .built_at = step_->number};
  for (const Id id : command.programs) {
    if (const auto* input = need<ProgramRef>(id)) add_input(program, *input);
  }
  if (!step_->failed()) create(command.id, std::make_shared<const ProgramInfo>(std::move(program)));
}

void Tracker::follow(const SetSpecConstant& command) {
  auto* program = need<ProgramRef>(command.program);
  if (program == nullptr) return;
  ProgramInfo specialised = **program;
  std::erase_if(specialised.constants, [&](const SetSpecConstant& each) { return each.constant == command.constant; });
  specialised.constants.push_back(command);
  limits::settings.check(specialised.constants.size());
  *program = std::make_shared<const ProgramInfo>(std::move(specialised));
}

void Tracker::follow(const CreateKernel& command) {
  if (const auto* program = need<ProgramRef>(command.program)) {
    effects_.kernel = std::make_shared<const KernelInfo>(KernelInfo{command.name, *program, step_->parameters});
    create(command.id, KernelState{effects_.kernel});
  }
}

void Tracker::follow(const CloneKernel& command) {
  if (const auto* source = need<KernelState>(command.source)) {
    effects_.kernel = source->info;
    create(command.id, *source);
  }
}

void Tracker::follow(const SetArg& command) {
  auto* kernel = need<KernelState>(command.kernel);
  if (kernel == nullptr) return;
  effects_.kernel = kernel->info;
  limits::settings.check(command.index + uint64_t{1});
  SetArg& argument = kernel->arguments[command.index] = command;
  if (command.kind != ArgKind::object && command.kind != ArgKind::pointer) return;
  const auto* memory = find<MemoryRef>(command.object);
  const bool usable = command.kind == ArgKind::pointer
                          ? memory != nullptr && (*memory)->allocation && command.amount <= (*memory)->size
                          : (memory != nullptr && !(*memory)->allocation) ||
                                find<CreateSampler>(command.object) != nullptr ||
                                find<CreateQueue>(command.object) != nullptr;
  if (usable) return;
  argument.object = 0;
  obstruct("it passes memory or an object that was not recorded");
}

void Tracker::follow(const SetExecInfo& command) {
  auto* kernel = need<KernelState>(command.kernel);
  if (kernel == nullptr) return;
  effects_.kernel = kernel->info;
  SetExecInfo& info = kernel->exec_info[command.name] = command;
  limits::settings.check(kernel->exec_info.size());
  for (Address& pointer : info.pointers) {
    const auto* memory = need<MemoryRef>(pointer.memory);
    if (memory != nullptr && (*memory)->allocation && pointer.offset <= (*memory)->size) continue;
    pointer.memory = 0;
    obstruct("it passes memory that was not recorded");
  }
}

MemoryRef Tracker::memory_argument(const KernelState& kernel, const SetArg& argument) const {
  if (argument.kind != ArgKind::object && argument.kind != ArgKind::pointer) return nullptr;
  const std::vector<Parameter>& parameters = kernel.info->parameters;
  const bool only_looked_like_one =
      !argument.value.empty() && argument.index < parameters.size() && !takes_memory(parameters[argument.index]);
  const auto* memory = find<MemoryRef>(argument.object);
  return memory == nullptr || only_looked_like_one ? nullptr : *memory;
}

void Tracker::follow(const CreateUserEvent& command) { create(command.id, Event{.is_user_event = true}); }

void Tracker::follow(const SetUserEvent& command) {
  const auto* event = need<Event>(command.event);
  if (event != nullptr && !event->is_user_event) obstruct("its event is not a user event");
}

void Tracker::follow(const WindowStart& command) {
  if (launches_.count != 0 || command.first_launch == 0 || command.first_launch > UINT64_MAX / 2)
    return call_corrupt("it gives the launches impossible numbers");
  launches_.first = command.first_launch;
}

void Tracker::follow(const Flush& command) { need<CreateQueue>(command.queue); }
void Tracker::follow(const Finish& command) { need<CreateQueue>(command.queue); }
void Tracker::follow(const Marker&) {}
void Tracker::follow(const Wait&) {}
void Tracker::follow(const Await&) {}
void Tracker::follow(const FailedCall&) {}

}  // namespace clr
