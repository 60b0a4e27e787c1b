// Programs and their builds; kernels, their arguments and their launches.

#include <bit>
#include <filesystem>
#include <utility>

#include "replay/export/translator.hpp"
#include "replay/source/staging.hpp"
#include "replay/source/tokens.hpp"
#include "trace/descriptions.hpp"

namespace clr::repro {
namespace {

namespace fs = std::filesystem;

/// A replay's staging may lead out of its folder, to this machine's files. An export's has to work wherever it is
/// moved.
StagedBuild staged_in_export(const Build& build, const ChunkSource& chunks, const fs::path& folder) {
  if (build.files.empty()) return {folder.generic_string(), parse_build_options(build.options), {}, build.prelude};
  StagedBuild staged = stage_build(build, chunks, (folder / "include").generic_string());
  std::erase_if(staged.options,
                [](const BuildOption& option) { return option.flag == "-I" && fs::path(option.value).is_absolute(); });
  const std::vector<fs::path> entries{fs::directory_iterator(staged.directory), {}};
  for (const fs::path& entry : entries) {
    if (!fs::is_symlink(entry) || fs::read_symlink(entry).is_relative()) continue;
    const fs::path target = fs::read_symlink(entry).lexically_relative(staged.directory);
    fs::remove(entry);
    fs::create_symlink(target, entry);
  }
  // Version control and some archivers drop an empty folder.
  if (entries.empty()) write_whole_file(staged.directory + "/.keep", "");
  return staged;
}

/// The options as a replay would give them to another vendor's device, but for -D values, which stay where they are.
std::string options_elsewhere(const std::string& options, std::string version) {
  const Device elsewhere{.version = std::move(version),
                         .limits = {{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT}}};
  Remarks unsaid;
  Step step(0, Link{.options = options});
  adapt_to_device({{.platform = "recorded", .platform_vendor = "recorded"}}, elsewhere, unsaid)(step);
  return step.as<Link>()->options;
}

std::string portable_options(const Script& script, const std::string& options) {
  const std::string current = options_elsewhere(options, "OpenCL 3.0");
  const std::string old = options_elsewhere(options, "OpenCL 1.2");
  const bool is_portable = current == options_text(parse_build_options(options));
  std::string choice = script.text(is_portable ? options : current);
  if (old != current)
    choice = script.spell(phrase::either, {script.spell(phrase::has_opencl_2), choice, script.text(old)});
  if (is_portable) return choice;
  return script.spell(phrase::either, {script.spell(phrase::on_reported_platform), script.text(options), choice});
}

template <class Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

}  // namespace

// A source program is made when it is built, since its text depends on the build's includes.
void Translator::add(const CreateProgram& command) {
  const Bytes content = read_blob(command.content, trace_.file);
  if (command.form == ProgramForm::source) {
    sources_[command.id] = {std::string(chars_of(content)), command.context};
    return;
  }
  const std::string program = declare(command.id, "program", "Program");
  const std::string& context = name(command.context);
  if (command.form == ProgramForm::exported_binary) {
    const Words& binary = binaries_.at(command.binary);
    return script_.say(phrase::from_binary, {program, context, binary[0], binary[1]});
  }
  if (command.form != ProgramForm::il)
    remarks_.add("a program is a binary or built into the device, so the export runs only on the recorded driver");
  if (command.form == ProgramForm::built_in)
    return script_.say(phrase::from_built_ins, {program, context, script_.text(chars_of(content))});
  const bool is_il = command.form == ProgramForm::il;
  const std::string file = script_.file(content, "", hint(command.id), is_il ? ".spv" : ".bin");
  const HostData data = script_.host(phrase::load, {script_.text(file), number(content.size())});
  script_.say(is_il ? phrase::from_il : phrase::from_binary,
              {program, context, data.expression, number(content.size())});
  script_.free_host_data(data);
  module_files_[command.id] = file;
}

void Translator::add(const ExportBinary& command) {
  Words& binary = binaries_[command.id];
  binary = {script_.variable("", "binary", host_pointer), script_.variable("", "binary_size", "size_t")};
  script_.say(phrase::take_binary, {binary[0], binary[1], program_name(command.program)});
}

const std::string& Translator::program_name(Id program) const {
  if (!objects_.contains(program)) throw Inexpressible{"it uses a program that was never built"};
  return name(program);
}

void Translator::add(const Build& command) {
  const StagedBuild staged = staged_in_export(command, trace_.file, script_.folder());
  const auto source_file = [&](Id id, const std::string& text) {
    return script_.file(bytes_of(std::string_view(text.c_str())), "", hint(id), ".cl");
  };
  if (const auto source = sources_.find(command.program); source != sources_.end()) {
    const std::string file = source_file(command.program, staged.program_text(source->second.text));
    if (std::exchange(module_files_[command.program], file) != file) {
      if (const auto earlier = objects_.extract(command.program)) release(earlier.mapped().name, "Program");
      script_.say(phrase::from_source,
                  {declare(command.program, "program", "Program"), name(source->second.context), script_.text(file)});
    }
  }
  if (module_files_.contains(command.program))
    add_once(inventory_.builds, {module_files_.at(command.program), command.options});
  Words headers;
  Words names;
  for (const EmbeddedHeader& header : command.headers) {
    const auto source = sources_.find(header.program);
    if (source == sources_.end()) throw Inexpressible{"one of its headers is not source text"};
    hints_.try_emplace(header.program, header.name);
    script_.say(phrase::from_source, {headers.emplace_back(script_.variable(header.name, "header", "cl_program")),
                                      name(source->second.context),
                                      script_.text(source_file(header.program, staged.redirect(source->second.text)))});
    names.push_back(script_.text(header.name));
  }

  const bool has_files = !command.files.empty();
  const std::string& program = name(command.program);
  const std::string options = portable_options(script_, has_files ? options_text(staged.options) : command.options);
  const Phrase& compile = headers.empty() ? phrase::compile : phrase::compile_with_headers;
  const Words arguments{program, options, std::to_string(headers.size()), joined(headers, ", "), joined(names, ", ")};
  const std::string call = script_.spell(command.compile_only ? compile : phrase::build, arguments);
  const auto change_folder = [&](const fs::path& from, const fs::path& to) {
    if (has_files) script_.say(phrase::enter, {script_.text(to.lexically_relative(from).string())});
  };
  change_folder(script_.folder(), staged.directory);
  if (item_->step.failed()) {
    remarks_.add(formatted("the build at command {} failed when recorded, so the program does not check it",
                           item_->step.number));
    script_.say(phrase::may_fail_to_build, {call});
  } else {
    script_.say(phrase::must_build, {program, call});
  }
  change_folder(staged.directory, script_.folder());
  for (const std::string& header : headers) release(header, "Program");
}

void Translator::add(const Link& command) {
  if (item_->step.failed())
    return remarks_.add(formatted("the link at command {} failed when recorded, and is left out", item_->step.number));
  Words inputs;
  for (const Id id : command.programs) inputs.push_back(program_name(id));
  add_once(inventory_.builds, {"", command.options});
  script_.say(phrase::link,
              {declare(command.id, "program", "Program"), name(command.context),
               portable_options(script_, command.options), std::to_string(inputs.size()), joined(inputs, ", ")});
}

void Translator::add(const SetSpecConstant& command) {
  const HostData value = script_.data(command.value, "", "specialisation", Scalar());
  script_.say(phrase::specialise, {program_name(command.program), number(command.constant),
                                   number(command.value.size()), value.expression});
  script_.free_host_data(value);
}

void Translator::add(const CreateKernel& command) {
  const std::string& program = program_name(command.program);
  script_.say(phrase::create_kernel, {declare(command.id, "kernel", "Kernel"), program, script_.text(command.name)});
}

// Made by hand, so that it works before OpenCL 2.1 as well.
void Translator::add(const CloneKernel& command) {
  const KernelState& kernel = *item_->tracker.find<KernelState>(command.id);
  script_.say(phrase::kernel_beside,
              {declare(command.id, "kernel", "Kernel"), name(command.source), script_.text(kernel.info->name)});
  for (auto [index, argument] : kernel.arguments) {
    argument.kernel = command.id;
    add(argument);
  }
  for (auto [key, info] : kernel.exec_info) {
    info.kernel = command.id;
    add(info);
  }
}

Parameter Translator::described(const KernelRef& kernel, uint32_t index) {
  if (index < kernel->parameters.size()) return kernel->parameters[index];
  if (!declared_.contains(kernel)) declared_[kernel] = declarations_.declared(*kernel);
  if (index >= declared_[kernel].size()) return {};
  const DeclaredParameter& declared = declared_[kernel][index];
  return {declared.name, declared.value ? declared.value->name : declared.type};
}

void Translator::set_value(const Words& target, const Bytes& value, const Parameter& parameter) {
  const bool is_word = std::has_single_bit(value.size()) && value.size() <= sizeof(uint64_t);
  Scalar scalar{ScalarKind::unsigned_integer, is_word ? static_cast<uint32_t>(value.size()) : 1};
  if (const auto type = built_in_type(parameter.type)) scalar = type->components[0].scalar;
  if (scalar.size != value.size() || !pointed_into(value, 0, Targets::live).empty() || !has_literals(value, scalar)) {
    const HostData data = relocated(value, 0, parameter.name, "value", scalar);
    script_.say(phrase::set_bytes, {target[0], target[1], number(value.size()), data.expression});
    return script_.free_host_data(data);
  }
  const std::string literal = script_.language().literal(scalar, value.data());
  const uint64_t bits = scalar.bits(value.data());
  const bool counts = scalar.kind != ScalarKind::floating && !literal.starts_with('-') && bits >> 62 == 0;
  const std::string type = script_.language().type_name(scalar);
  script_.say(phrase::set_scalar, {target[0], target[1], type, counts ? number(bits) : varying(type, literal)});
  if (!parameter.name.empty()) script_.remark(parameter.name);
}

void Translator::add(const SetArg& command) {
  const KernelRef& kernel = item_->tracker.find<KernelState>(command.kernel)->info;
  const Parameter* parameter = command.index < kernel->parameters.size() ? &kernel->parameters[command.index] : nullptr;
  const bool wants_memory = parameter != nullptr && takes_memory(*parameter);
  const auto memory = memories_.find(command.object);
  const Words target{name(command.kernel), std::to_string(command.index)};
  const auto set = [&](const Phrase& phrase, const std::string& to) {
    script_.say(phrase, {target[0], target[1], to});
  };
  // Where the recorder only guessed that eight bytes were a handle, the parameter's type has the last word.
  const bool guessed = command.kind == ArgKind::object && !command.value.empty() && parameter != nullptr;
  const bool is_number =
      guessed && (memory != memories_.end() ? !wants_memory : is_one_of(parameter->type, {"long", "ulong", "double"}));
  if ((command.kind == ArgKind::value && !wants_memory) || is_number)
    return set_value(target, command.value, described(kernel, command.index));
  if (command.kind == ArgKind::value && command.value != Bytes(command.value.size()))
    throw Inexpressible{"it passes an object that the trace does not hold"};
  if (command.kind == ArgKind::no_data && !wants_memory) return set(phrase::set_local, number(command.amount));
  if (command.kind == ArgKind::pointer && memory != memories_.end())
    return set(memory->second.info->allocation == AllocationKind::svm ? phrase::set_svm : phrase::set_usm,
               script_.from_byte(name(command.object), command.amount));
  const bool is_live = command.kind == ArgKind::object && item_->tracker.is_live(command.object);
  set(is_live ? phrase::set_object : phrase::set_null, is_live ? name(command.object) : "");
}

void Translator::add(const SetExecInfo& command) {
  Words pointers;
  for (const auto& [memory, offset] : command.pointers)
    if (memories_.contains(memory)) pointers.push_back(script_.from_byte(name(memory), offset));
  const std::string key = formatted("{:#x}", command.name);
  if (!pointers.empty()) {
    const std::string what = command.name == CL_KERNEL_EXEC_INFO_SVM_PTRS ? "CL_KERNEL_EXEC_INFO_SVM_PTRS" : key;
    script_.say(phrase::set_exec_pointers,
                {name(command.kernel), what, std::to_string(pointers.size()), joined(pointers, ", ")});
  } else if (!command.value.empty()) {
    const HostData value = script_.data(command.value, "", "setting", Scalar());
    script_.say(phrase::set_exec_value, {name(command.kernel), key, number(command.value.size()), value.expression});
    script_.free_host_data(value);
  }
}

void Translator::add(const Launch& command) {
  const KernelState& kernel = *item_->tracker.find<KernelState>(command.kernel);
  // What was released before the launch is passed as null.
  for (const auto& [index, argument] : kernel.arguments)
    if (argument.object != 0 && !item_->tracker.is_live(argument.object))
      add(SetArg{command.kernel, index, argument.kind, argument.object, argument.amount, argument.value});
  ++inventory_.launches;
  add_once(inventory_.kernels, kernel.info->name);
  const auto optional = [&](const Size3& sizes) {
    return sizes == Size3{} ? script_.spell(phrase::null) : script_.sizes(sizes, command.dimensions);
  };
  enqueue(phrase::launch, {name(command.kernel), std::to_string(command.dimensions), optional(command.offset),
                           script_.sizes(command.global, command.dimensions), optional(command.local)});
}

}  // namespace clr::repro
