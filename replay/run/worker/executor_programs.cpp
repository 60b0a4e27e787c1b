// Programs and their builds.

#include <filesystem>
#include <utility>

#include "replay/os/this_process.hpp"
#include "replay/run/worker/executor.hpp"
#include "replay/source/staging.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::worker {
namespace {

/// It changes no code, and lets types and argument names be known whatever the application asked for.
constexpr std::string_view describe_arguments = "-cl-kernel-arg-info";

std::string with_argument_info(std::string options) {
  if (!contains(options, describe_arguments)) options.append(options.empty() ? "" : " ").append(describe_arguments);
  return options;
}

Owned<cl_program> program_from_text(cl_context context, const std::string& text) {
  const char* letters = text.c_str();
  return own(CLR_CREATE(clCreateProgramWithSource, context, 1U, &letters, nullptr), api.clReleaseProgram);
}

std::string build_log(cl_program program, cl_device_id device) {
  return query_text(query_of(api.clGetProgramBuildInfo, program, device), CL_PROGRAM_BUILD_LOG);
}

/// Some loaders, Wine's among them, have the function and refuse every call of it.
void require_separate_compilation(cl_context context, cl_device_id device) {
  const Owned<cl_program> trivial = program_from_text(context, "kernel void k() {}");
  if (api.clCompileProgram(trivial.get(), 1, &device, "", 0, nullptr, nullptr, nullptr, nullptr) ==
      CL_INVALID_OPERATION)
    throw MissingFeature("separate compilation");
}

}  // namespace

void Executor::run(const CreateProgram& command) {
  Program program{contexts_.at(command.context), nullptr, command.form};
  cl_context context = program.context->handle.get();
  const Bytes content =
      command.form == ProgramForm::exported_binary ? binaries_.at(command.binary) : read_blob(command.content, chunks_);
  const uint8_t* bytes = content.data();
  const size_t size = content.size();
  const std::string text(chars_of(content));
  const auto keep = [&](cl_program handle) { program.handle = own(handle, api.clReleaseProgram); };
  if (command.form == ProgramForm::source) {
    program.source = text;
    program.handle = program_from_text(context, text);
  } else if (command.form == ProgramForm::il) {
    const auto function = device_.api_version >= 210
                              ? api.clCreateProgramWithIL
                              : extension<clCreateProgramWithILKHR_fn>("clCreateProgramWithILKHR");
    keep(create("clCreateProgramWithIL", function, context, bytes, size));
  } else if (command.form == ProgramForm::built_in) {
    keep(CLR_CREATE(clCreateProgramWithBuiltInKernels, context, 1U, &device_.device, text.c_str()));
  } else {
    keep(CLR_CREATE(clCreateProgramWithBinary, context, 1U, &device_.device, &size, &bytes, nullptr));
  }
  programs_[command.id] = std::move(program);
}

void Executor::run(const ExportBinary& command) {
  cl_program program = programs_.at(command.program).handle.get();
  Bytes& binary = binaries_[command.id];
  binary.resize(query_value<size_t>(query_of(api.clGetProgramInfo, program), CL_PROGRAM_BINARY_SIZES));
  uint8_t* bytes = binary.data();
  CLR_CALL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  // A step that has a read-back is answered with this device's: here the binary, and the log that goes with it.
  if (!step_->readback) return;
  channel_.send(Payload{step_->number, PayloadRole::readback, Blob::holding(binary)});
  channel_.send(Outcome{step_->number, CL_SUCCESS, build_log(program, device_.device)});
}

void Executor::conclude_build(cl_program program, cl_int status, std::string_view function) {
  if (status == CL_SUCCESS && step_->failed()) channel_.warn(recovered_build_note(step_->number));
  if (status == CL_SUCCESS) return;
  const std::string log = program != nullptr ? build_log(program, device_.device) : "";
  if (!step_->failed()) throw Refusal{formatted("{} returned {}", function, status_name(status)), log};
  channel_.warn(formatted("the build at command {} fails, as it did when recorded:\n{}", step_->number, log));
}

void Executor::run(const Build& command) {
  Program& program = programs_.at(command.program);
  cl_context context = program.context->handle.get();
  const StagedBuild staged = stage_build(
      command, chunks_, scratch_, os::drivers_follow_working_folder ? PathsFrom::recorded_folder : PathsFrom::scratch);
  std::filesystem::current_path(os::drivers_follow_working_folder ? staged.directory : scratch_);
  const bool from_source = program.form == ProgramForm::source;
  std::vector<Owned<cl_program>> owned;
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const EmbeddedHeader& header : command.headers) {
    owned.push_back(program_from_text(context, staged.redirect(programs_.at(header.program).source)));
    headers.push_back(owned.back().get());
    names.push_back(header.name.c_str());
  }
  const auto build = [&](const std::string& options) {
    const bool edited = !command.files.empty() || !command.prelude.empty();
    if (from_source && (std::exchange(program.edited, edited) || edited))
      program.handle = program_from_text(context, staged.program_text(program.source));
    cl_program handle = program.handle.get();
    if (!command.compile_only) return api.clBuildProgram(handle, 1, &device_.device, options.c_str(), nullptr, nullptr);
    return api.clCompileProgram(handle, 1, &device_.device, options.c_str(), static_cast<cl_uint>(headers.size()),
                                headers.empty() ? nullptr : headers.data(), names.empty() ? nullptr : names.data(),
                                nullptr, nullptr);
  };
  const std::string options = options_text(staged.options);
  const bool can_describe = from_source || program.form == ProgramForm::exported_binary;
  cl_int status = build(can_describe ? with_argument_info(options) : options);
  // NVIDIA's compiler fails on some programs only when asked to describe them, which is no fault of the trace's.
  if (status != CL_SUCCESS && can_describe) status = build(options);
  if (status == CL_INVALID_OPERATION && command.compile_only) require_separate_compilation(context, device_.device);
  conclude_build(program.handle.get(), status, command.compile_only ? "clCompileProgram" : "clBuildProgram");
}

void Executor::run(const Link& command) {
  const ContextRef& context = contexts_.at(command.context);
  std::vector<cl_program> inputs;
  for (const Id id : command.programs) inputs.push_back(programs_.at(id).handle.get());
  cl_int status = CL_SUCCESS;
  const auto link = [&](const std::string& options) {
    return api.clLinkProgram(context->handle.get(), 1, &device_.device, options.c_str(),
                             static_cast<cl_uint>(inputs.size()), inputs.data(), nullptr, nullptr, &status);
  };
  // Some drivers describe arguments only if the link asks too, and others refuse to be asked.
  cl_program handle = link(with_argument_info(command.options));
  if (status != CL_SUCCESS) handle = link(command.options);
  conclude_build(handle, status, "clLinkProgram");
  if (status == CL_SUCCESS) programs_[command.id] = {context, own(handle, api.clReleaseProgram), ProgramForm::binary};
}

void Executor::run(const SetSpecConstant& command) {
  if (device_.api_version < 220) throw MissingFeature("specialisation constants");
  CLR_CALL(clSetProgramSpecializationConstant, programs_.at(command.program).handle.get(), command.constant,
           command.value.size(), command.value.data());
}

}  // namespace clr::worker
