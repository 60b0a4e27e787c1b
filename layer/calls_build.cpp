// Building, compiling and linking. The command is in the trace before the compiler runs, and its outcome follows.

#include "layer/calls.hpp"
#include "layer/includes.hpp"
#include "layer/registry.hpp"
#include "layer/windows_paths.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);

/// A call that was refused before the compiler ran has no log or build status to ask for.
enum class BuildInfo : uint8_t { available, absent };

/// A build ends in the application's callback, which may come before the call returns, or long after, or never.
struct Compilation {
  CommandNumber command = 0;
  std::weak_ptr<Context> context;
  Id linked = 0;  ///< The program that a link makes.
  Notify notify = nullptr;
  void* data = nullptr;
  std::once_flag named;
  std::once_flag ended;

  void name(cl_program handle) {
    if (linked == 0 || handle == nullptr) return;
    std::call_once(named, [&] {
      auto program = std::make_shared<Program>();
      program->id = linked;
      program->owner = context.lock();
      bind_handle(handle, program);
    });
  }

  void end(cl_program handle, cl_int status, BuildInfo info) {
    std::call_once(ended, [&] {
      Outcome outcome{command, status, {}};
      const auto owner = info == BuildInfo::available && handle != nullptr ? context.lock() : nullptr;
      for (cl_device_id device : owner ? owner->devices : std::vector<cl_device_id>()) {
        const InfoQuery query = query_of(next.clGetProgramBuildInfo, handle, device);
        if (outcome.log.empty()) outcome.log = query_text(query, CL_PROGRAM_BUILD_LOG);
        if (outcome.status == CL_SUCCESS && notify != nullptr &&
            query_value<cl_build_status>(query, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_ERROR) {
          outcome.status = linked != 0 ? CL_LINK_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
        }
      }
      emit(outcome);
    });
  }
};

/// Drivers disagree on whether a refused call still calls back, so what the callback points to is never freed.
struct Registration {
  std::shared_ptr<Compilation> compilation;
  Registration* older = nullptr;
};

void CL_CALLBACK compiled(cl_program handle, void* registration) {
  const InCallback callback;
  Compilation& compilation = *static_cast<Registration*>(registration)->compilation;
  compilation.name(handle);
  compilation.end(handle, CL_SUCCESS, BuildInfo::available);
  compilation.notify(handle, compilation.data);
}

/// `driver(notify, data)` returns the status, and sets `handle` if it makes a program.
template <class Driver>
cl_int compile(const Command& command, const std::shared_ptr<Object>& context, cl_program& handle, Notify notify,
               void* data, const Driver& driver) {
  static std::atomic<Registration*> newest;
  const auto compilation = std::make_shared<Compilation>();
  compilation->context = std::static_pointer_cast<Context>(context);
  if (const auto* link = std::get_if<Link>(&command)) compilation->linked = link->id;
  compilation->notify = notify;
  compilation->data = data;
  if (notify != nullptr) {
    auto* registration = new Registration{compilation};
    registration->older = newest.exchange(registration);
    notify = compiled;
    data = registration;
  }
  compilation->command = emit(command);
  sync_if_asked();
  Call::current()->ignore_status();
  const cl_int status = driver(notify, data);
  compilation->name(handle);
  if (status != CL_SUCCESS || notify == nullptr) {
    const bool compiler_ran = status == CL_SUCCESS || is_compiler_failure(status);
    compilation->end(handle, status, compiler_ran ? BuildInfo::available : BuildInfo::absent);
  }
  return status;
}

Build describe_build(const std::shared_ptr<Program>& program, const char* options,
                     std::vector<std::string_view> sources) {
  Build build{.program = id_of(program), .options = portable_options(options != nullptr ? options : "")};
  if (!program || program->source.empty()) return build;
  sources.push_back(program->source);
  const Includes includes = find_includes(sources, build.options);
  for (const auto& [path, content] : includes.files)
    build.files.push_back({path, store_for_program(bytes_of(content))});
  if (!build.files.empty()) build.directory = includes.directory;
  if (!includes.limit_met.empty())
    note(NoteKind::gap, formatted("included files may be missing, since the limit is {}", includes.limit_met));
  for (const std::string& directive : includes.unresolved) {
    note(NoteKind::gap,
         formatted("the file of \"#include {}\" could not be worked out, and may be missing", directive));
  }
  return build;
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options, Notify notify,
                     void* data) {
  const auto program = find<Program>(handle);
  return compile(describe_build(program, options, {}), program ? program->owner : nullptr, handle, notify, data,
                 [&](Notify function, void* argument) {
                   return next.clBuildProgram(handle, count, devices, options, function, argument);
                 });
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names, Notify notify, void* data) {
  std::vector<EmbeddedHeader> embedded;
  std::vector<std::string_view> sources;
  for (cl_uint index = 0; headers != nullptr && names != nullptr && index < header_count; ++index) {
    const auto header = find<Program>(headers[index]);
    embedded.push_back({header && names[index] != nullptr ? portable_path(names[index]) : "", id_of(header)});
    if (header) sources.push_back(header->source);
  }
  const auto program = find<Program>(handle);
  Build build = describe_build(program, options, std::move(sources));
  build.compile_only = true;
  build.headers = std::move(embedded);
  return compile(build, program ? program->owner : nullptr, handle, notify, data, [&](Notify function, void* argument) {
    return next.clCompileProgram(handle, count, devices, options, header_count, headers, names, function, argument);
  });
}

cl_program link_program(cl_context context_handle, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, Notify notify, void* data, cl_int* status) {
  const auto context = find<Context>(context_handle);
  Link link{new_id(), id_of(context), options != nullptr ? options : "", {}};
  for (cl_uint index = 0; inputs != nullptr && index < input_count; ++index)
    link.programs.push_back(id_of(find<Program>(inputs[index])));
  cl_program handle = nullptr;
  compile(link, context, handle, notify, data, [&](Notify function, void* argument) {
    handle =
        next.clLinkProgram(context_handle, count, devices, options, input_count, inputs, function, argument, status);
    return *status;
  });
  return handle;
}

}  // namespace

void wrap_build_calls(cl_icd_dispatch& table) {
  CLR_WRAP(table, clBuildProgram, build_program);
  CLR_WRAP(table, clCompileProgram, compile_program);
  CLR_WRAP(table, clLinkProgram, link_program);
}

}  // namespace clr::layer
