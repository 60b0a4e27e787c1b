#include "replay/rewrite/rebuild.hpp"

#include "trace/opencl.hpp"

namespace clr {

constexpr uint64_t device_access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

CommandNumber Rebuilder::add(Command command, std::optional<Blob> upload, CommandNumber number) {
  if (number == 0) number = added_number();
  Step step(number, std::move(command));
  step.upload = std::move(upload);
  if (step.as<Build>() != nullptr || step.as<Link>() != nullptr) step.outcome = Outcome();
  emit_(std::move(step));
  return number;
}

Enqueue Rebuilder::queue() {
  if (context_ == 0) {
    context_ = ++last_id_;
    queue_ = ++last_id_;
    add(CreateContext{context_, {device}});
    add(CreateQueue{queue_, context_, device});
  }
  return {queue_};
}

Rebuilder::Made Rebuilder::make_buffer(const MemoryInfo& memory, Id id, uint64_t flags) {
  Made made{id, 0, guard_};
  const uint64_t padded = guard_.before + memory.size + guard_.after;
  // With room before it a kernel gets a sub-buffer, which has the size that it should.
  const bool outgrows_constant_memory =
      guard_.before == 0 && memory.size <= guard_.largest_constant_buffer && padded > guard_.largest_constant_buffer;
  if (outgrows_constant_memory || padded > guard_.largest_buffer) made.guard = {};
  CreateBuffer command{id, context_, flags & device_access, made.guard.before + memory.size + made.guard.after};
  if (made.guard.before != 0) command.id = ++last_id_;
  add(command);
  if (command.size == memory.size) return made;
  made.padded = command.id;
  for (const Range zone : {Range{0, made.guard.before}, Range{made.guard.before + memory.size, command.size}}) {
    if (zone.size() > 0)
      add(Write{queue(), {made.padded, {zone.begin, 0, 0}}, Shape::linear(zone.size())},
          Blob::holding(Bytes(zone.size(), made.guard.fill)));
  }
  if (made.guard.before != 0) add(CreateSubBuffer{made.id, made.padded, 0, made.guard.before, memory.size});
  return made;
}

Id Rebuilder::memory_id(const MemoryRef& memory) {
  if (const auto found = memories_.find(memory->id); found != memories_.end()) return found->second.id;
  queue();
  const Id parent = memory->parent ? memory_id(memory->parent) : 0;
  Made made{++last_id_};
  const auto remake = [&]<class Kind>(Kind command) {
    if constexpr (std::is_same_v<Kind, CreateSubBuffer>) {
      const Made& whole = memories_.at(memory->parent->id);
      add(CreateSubBuffer{made.id, whole.padded != 0 ? whole.padded : parent, command.flags & device_access,
                          whole.guard.before + command.origin, command.size});
    } else if constexpr (
        requires { command.flags; } && requires { command.context; }) {
      command.id = made.id;
      command.context = context_;
      if constexpr (std::is_same_v<Kind, CreateImage>) {
        command.flags &= device_access;
        command.parent = parent;
        if (parent == 0) command.row_pitch = command.slice_pitch = 0;
      }
      if constexpr (std::is_same_v<Kind, CreateBuffer>) command.backing.memory = parent;
      add(command);
    }
  };
  if (const auto* buffer = std::get_if<CreateBuffer>(&memory->creation); buffer != nullptr && parent == 0) {
    made = make_buffer(*memory, made.id, buffer->flags);
  } else {
    std::visit(remake, memory->creation);
  }
  return memories_.emplace(memory->id, made).first->second.id;
}

void Rebuilder::forget(const MemoryInfo& memory) {
  const auto node = memories_.extract(memory.id);
  if (!node) return;
  add(Release{node.mapped().id});
  if (node.mapped().guard.before != 0) add(Release{node.mapped().padded});
}

void Rebuilder::upload(const MemoryRef& root, const Blob& content) {
  const Id id = memory_id(root);
  add(Write{queue(), {id}, root->whole()}, content);
}

void Rebuilder::upload(const MemoryRef& root, uint64_t offset, const Blob& part) {
  const Id id = memory_id(root);
  add(Write{queue(), {id, {offset, 0, 0}}, Shape::linear(part.size)}, part);
}

void Rebuilder::prefill(const MemoryRef& root, const Bytes& pattern) {
  const Id id = memory_id(root);
  add(Finish{queue_});
  add(Prefill{id, pattern});
}

CommandNumber Rebuilder::download(const MemoryRef& root, const std::optional<Blob>& known) {
  const Id id = memory_id(root);
  Step step(added_number(), Read{queue(), {id}, root->whole()});
  step.readback = known;
  const CommandNumber number = step.number;
  emit_(std::move(step));
  return number;
}

std::vector<CommandNumber> Rebuilder::read_guards(const MemoryRef& root) {
  if (guard_.before == 0) return {};
  memory_id(root);
  const Made& made = memories_.at(root->id);
  if (made.guard.before == 0) return {};
  return {add(Read{queue(), {made.padded}, Shape::linear(made.guard.before)}),
          add(Read{queue(), {made.padded, {made.guard.before + root->size, 0, 0}}, Shape::linear(made.guard.after)})};
}

Id Rebuilder::program_id(const ProgramRef& program) {
  if (const auto found = programs_.find(program); found != programs_.end()) return found->second;
  queue();
  // The program that a binary was taken from does the same, and has its source.
  if (program->creation.form == ProgramForm::exported_binary) return program_id(program->inputs.at(0));
  const Id id = ++last_id_;
  programs_[program] = id;
  if (program->link) {
    Link link{id, context_, program->link->options, {}};
    for (const ProgramRef& input : program->inputs) link.programs.push_back(program_id(input));
    add(link, {}, program->built_at);
    return id;
  }
  add(CreateProgram{id, context_, program->creation.form, program->creation.content,
                    program->creation.device != 0 ? device : 0});
  for (const SetSpecConstant& constant : program->constants)
    add(SetSpecConstant{id, constant.constant, constant.value});
  if (program->build) {
    Build build = *program->build;
    build.program = id;
    for (EmbeddedHeader& header : build.headers) {
      header.program = ++last_id_;
      add(CreateProgram{header.program, context_, ProgramForm::source, program->headers.at(header.name)});
    }
    add(std::move(build), {}, program->built_at);
  }
  return id;
}

void Rebuilder::set_arguments(const Work& work, MadeKernel& kernel) {
  const auto translated = [&](Id recorded) -> Id {
    for (const Access& access : work.effects.accesses) {
      if (access.memory->id == recorded) return memory_id(access.memory);
    }
    for (const MemoryRef& pipe : work.pipes) {
      if (pipe->id == recorded) return memory_id(pipe);
    }
    const auto sampler = work.samplers.find(recorded);
    if (sampler == work.samplers.end()) return 0;
    Id& made = samplers_[recorded];
    if (made != 0) return made;
    made = ++last_id_;
    add(CreateSampler{made, context_, sampler->second.normalized, sampler->second.addressing, sampler->second.filter});
    return made;
  };
  for (auto [index, argument] : work.kernel->arguments) {
    argument.kernel = kernel.id;
    if (argument.object != 0) {
      argument.object = translated(argument.object);
      if (argument.object == 0) argument.kind = argument.value.empty() ? ArgKind::null_pointer : ArgKind::value;
    }
    const auto [entry, is_new] = kernel.arguments.try_emplace(index, argument);
    if (is_new || entry->second.fields() != argument.fields()) add(argument);
    entry->second = argument;
  }
  for (auto [name, info] : work.kernel->exec_info) {
    info.kernel = kernel.id;
    for (Address& pointer : info.pointers) pointer.memory = translated(pointer.memory);
    std::erase_if(info.pointers, [](const Address& pointer) { return pointer.memory == 0; });
    add(std::move(info));
  }
}

Id Rebuilder::kernel_id(const Work& work) {
  const KernelInfo& info = *work.kernel->info;
  MadeKernel& kernel = kernels_[{info.program, info.name}];
  if (kernel.id == 0) {
    const Id program = program_id(info.program);
    kernel.id = ++last_id_;
    Step step(added_number(), CreateKernel{kernel.id, program, info.name});
    step.parameters = info.parameters;
    emit_(std::move(step));
  }
  set_arguments(work, kernel);
  return kernel.id;
}

void Rebuilder::perform(const Work& work) {
  Step step = work.step;
  const std::vector<Access>& accesses = work.effects.accesses;
  if (step.as<Release>() != nullptr) return forget(*accesses[0].memory);
  const auto redirect = [&]<class Kind>(Kind& command) {
    if constexpr (std::is_same_v<Kind, Launch>) command.kernel = kernel_id(work);
    if constexpr (requires { command.from.memory; }) command.from.memory = memory_id(accesses.front().memory);
    if constexpr (requires { command.to.memory; }) command.to.memory = memory_id(accesses.back().memory);
    if constexpr (requires { command.host.row; }) command.host = {};
    if constexpr (requires { command.on; }) command.on = queue();
  };
  std::visit(redirect, step.command);
  step.returned = false;
  // One command can stand for many writes, and those need no number to be known by.
  if (step.as<Write>() != nullptr) step.number = added_number();
  emit_(std::move(step));
}

}  // namespace clr
