// Building, compiling and linking. The command is in the trace before the compiler runs, and its outcome follows.

#include <utility>

#include "layer/calls.hpp"
#include "layer/includes.hpp"
#include "layer/registry.hpp"
#include "layer/windows_paths.hpp"
#include "trace/references.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

/// The layer has an unwinder of its own, which cannot pass through the C library's part of call_once.
template <class Work>
void once_or_stop(std::once_flag& flag, const Work& work) {
  std::call_once(flag, [&] { or_stop(work); });
}

using Notify = void(CL_CALLBACK*)(cl_program, void*);

/// A call that was refused before the compiler ran has no log or build status to ask for.
enum class BuildInfo : uint8_t { available, absent };

bool compiler_ran(cl_int status) { return status == CL_SUCCESS || is_compiler_failure(status); }

DeviceList listed(cl_uint count, const cl_device_id* devices) {
  return devices != nullptr ? DeviceList(devices, devices + count) : DeviceList();
}

/// A build ends in the application's callback, which may come before the call returns, or long after, or never.
struct Compilation {
  /// One call is several commands if its devices have different variants.
  struct Part {
    CommandNumber command = 0;
    Id variant = 0;
    DeviceList devices;
  };

  std::vector<Part> parts;
  std::weak_ptr<Context> context;
  std::weak_ptr<Program> program;
  std::vector<ProgramVariant> linked;  ///< Those that a link makes.
  bool is_link = false;
  Notify notify = nullptr;
  void* data = nullptr;
  std::once_flag named;
  std::once_flag ended;

  void record(const Command& command, const std::vector<ProgramVariant>& variants) {
    const Id variant = program_built_by(command);
    const auto found = std::ranges::find(variants, variant, &ProgramVariant::id);
    parts.push_back(
        {emit(with_stored_data(command)), variant, found != variants.end() ? found->devices : DeviceList()});
  }

  void name(cl_program handle) {
    if (!is_link || handle == nullptr) return;
    once_or_stop(named, [&] {
      auto made = std::make_shared<Program>();
      made->id = linked.front().id;
      made->owner = context.lock();
      made->variants.start(std::exchange(linked, {}));
      program = made;
      bind_handle(handle, made);
    });
  }

  Outcome outcome_of(const Part& part, cl_program handle, cl_int status) const {
    Outcome outcome{part.command, status, {}};
    bool has_built_all = !part.devices.empty();
    for (cl_device_id device : part.devices) {
      const InfoQuery query = query_of(next.clGetProgramBuildInfo, handle, device);
      if (outcome.log.empty()) outcome.log = query_text(query, CL_PROGRAM_BUILD_LOG);
      if (notify == nullptr && parts.size() == 1) continue;
      const auto state = query_value<cl_build_status>(query, CL_PROGRAM_BUILD_STATUS);
      has_built_all &= state == CL_BUILD_SUCCESS;
      if (outcome.status == CL_SUCCESS && state == CL_BUILD_ERROR)
        outcome.status = is_link ? CL_LINK_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
    }
    // The call has failed for another part's sake.
    if (parts.size() > 1 && has_built_all) outcome.status = CL_SUCCESS;
    return outcome;
  }

  void end(cl_program handle, cl_int status, BuildInfo info) {
    once_or_stop(ended, [&] {
      const bool can_ask = info == BuildInfo::available && handle != nullptr;
      for (const Part& part : parts) {
        const Outcome outcome = can_ask ? outcome_of(part, handle, status) : Outcome{part.command, status, {}};
        if (const auto built = program.lock(); built && outcome.status != CL_SUCCESS)
          built->variants.fail_build(part.variant);
        emit(outcome);
      }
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
  or_stop([&] {
    compilation.name(handle);
    compilation.end(handle, CL_SUCCESS, BuildInfo::available);
  });
  compilation.notify(handle, compilation.data);
}

/// `driver(notify, data)` returns the status, and sets `handle` if it makes a program.
template <class Driver>
cl_int compile(const std::shared_ptr<Compilation>& compilation, cl_program& handle, Notify notify, void* data,
               const Driver& driver) {
  static std::atomic<Registration*> newest;
  compilation->notify = notify;
  compilation->data = data;
  if (notify != nullptr) {
    auto* registration = new Registration{compilation};
    registration->older = newest.exchange(registration);
    notify = compiled;
    data = registration;
  }
  sync_if_asked();
  Call::current()->ignore_status();
  const cl_int status = driver(notify, data);
  compilation->name(handle);
  if (status != CL_SUCCESS || notify == nullptr) {
    compilation->end(handle, status, compiler_ran(status) ? BuildInfo::available : BuildInfo::absent);
  }
  return status;
}

struct DescribedBuild {
  Build command;
  bool lacks_files = false;
};

DescribedBuild describe_build(const std::shared_ptr<Program>& program, const char* options,
                              std::vector<std::string_view> sources) {
  Build build{.program = id_of(program), .options = portable_options(options != nullptr ? options : "")};
  if (!program || program->source.empty()) return {build};
  sources.push_back(program->source);
  const Includes includes = find_includes(sources, build.options);
  for (const auto& [path, content] : includes.files) build.files.push_back({path, Blob::holding(bytes_of(content))});
  if (!build.files.empty()) build.directory = includes.directory;
  if (!includes.limit_met.empty())
    note(NoteKind::gap, formatted("included files may be missing, since the limit is {}", includes.limit_met));
  for (const std::string& directive : includes.unresolved) {
    note(NoteKind::gap,
         formatted("the file of \"#include {}\" could not be worked out, and may be missing", directive));
  }
  return {std::move(build), !includes.limit_met.empty() || !includes.unresolved.empty()};
}

template <class Driver>
cl_int build(const std::shared_ptr<Program>& program, const DeviceList& devices, const DescribedBuild& described,
             const Recipe& headers, cl_program handle, Notify notify, void* data, const Driver& driver) {
  const auto compilation = std::make_shared<Compilation>();
  if (!program) {
    compilation->record(described.command, {});
    return compile(compilation, handle, notify, data, driver);
  }
  compilation->program = program;
  const std::vector<ProgramVariant> before = program->variants.all();
  // A later trace that was given this source in place of the binary would not know of the gap.
  const Recipe* kept_headers = described.lacks_files ? nullptr : &headers;
  for (const Command& part : program->variants.begin_build(devices, described.command, kept_headers))
    compilation->record(part, program->variants.all());
  const cl_int status = compile(compilation, handle, notify, data, driver);
  if (!compiler_ran(status)) program->variants.undo_build(before);
  return status;
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options, Notify notify,
                     void* data) {
  const auto program = find<Program>(handle);
  return build(program, listed(count, devices), describe_build(program, options, {}), {}, handle, notify, data,
               [&](Notify function, void* argument) {
                 return next.clBuildProgram(handle, count, devices, options, function, argument);
               });
}

cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names, Notify notify, void* data) {
  std::vector<EmbeddedHeader> embedded;
  std::vector<std::string_view> sources;
  Recipe making_headers;
  for (cl_uint index = 0; headers != nullptr && names != nullptr && index < header_count; ++index) {
    const auto header = find<Program>(headers[index]);
    embedded.push_back({header && names[index] != nullptr ? portable_path(names[index]) : "", id_of(header)});
    if (!header) continue;
    sources.push_back(header->source);
    making_headers.emplace_back(CreateProgram{.id = header->id, .content = Blob::holding(bytes_of(header->source))});
  }
  const auto program = find<Program>(handle);
  DescribedBuild described = describe_build(program, options, std::move(sources));
  described.command.compile_only = true;
  described.command.headers = std::move(embedded);
  return build(program, listed(count, devices), described, making_headers, handle, notify, data,
               [&](Notify function, void* argument) {
                 return next.clCompileProgram(handle, count, devices, options, header_count, headers, names, function,
                                              argument);
               });
}

/// Null unless every input has one.
std::shared_ptr<const Recipe> recipe_of_link(Link link, const std::vector<ProgramVariant>& inputs) {
  Recipe recipe;
  link.programs.clear();
  // Recipes from different runs may use the same ids.
  for (const ProgramVariant& input : inputs) {
    if (!input.recipe) return nullptr;
    const Recipe part = with_new_ids(*input.recipe, 0);
    link.programs.push_back(program_built_by(part.back()));
    recipe.insert(recipe.end(), part.begin(), part.end());
  }
  recipe.emplace_back(std::move(link));
  return std::make_shared<const Recipe>(std::move(recipe));
}

/// Records a copy of `link` for each set of devices whose inputs are the same variants.
void record_links(Compilation& compilation, const Link& link, DeviceList devices,
                  const std::vector<std::shared_ptr<Program>>& inputs) {
  const auto variants_on = [&](cl_device_id device) {
    std::vector<ProgramVariant> variants;
    for (const auto& input : inputs) variants.push_back(input ? input->variants.on(device) : ProgramVariant());
    return variants;
  };
  // A link passes over the devices for which nothing was compiled. A binary needs no build before it.
  const auto has_nothing = [&](cl_device_id device) {
    return std::ranges::none_of(variants_on(device), [&](const ProgramVariant& each) {
      const bool is_binary = each.origin && each.origin->creation.form != ProgramForm::source &&
                             each.origin->creation.form != ProgramForm::il;
      return (each.is_built || is_binary) && std::ranges::count(each.devices, device) > 0;
    });
  };
  if (!std::ranges::all_of(devices, has_nothing)) std::erase_if(devices, has_nothing);
  std::vector<Link> links;
  for (cl_device_id device : devices.empty() ? DeviceList{nullptr} : devices) {
    const std::vector<ProgramVariant> variants = variants_on(device);
    std::vector<Id> programs;
    for (const ProgramVariant& variant : variants) programs.push_back(variant.id);
    const auto same = static_cast<size_t>(std::ranges::find(links, programs, &Link::programs) - links.begin());
    if (same == links.size()) {
      links.push_back({new_id(), link.context, link.options, programs});
      compilation.linked.push_back(
          {.id = links.back().id, .is_built = true, .recipe = recipe_of_link(links.back(), variants)});
    }
    if (device != nullptr) compilation.linked[same].devices.push_back(device);
  }
  for (const Link& each : links) compilation.record(each, compilation.linked);
}

cl_program link_program(cl_context context_handle, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, Notify notify, void* data, cl_int* status) {
  const auto context = find<Context>(context_handle);
  std::vector<std::shared_ptr<Program>> programs;
  for (cl_uint index = 0; inputs != nullptr && index < input_count; ++index)
    programs.push_back(find<Program>(inputs[index]));
  const auto compilation = std::make_shared<Compilation>();
  compilation->context = context;
  compilation->is_link = true;
  record_links(*compilation, {.context = id_of(context), .options = options != nullptr ? options : ""},
               devices == nullptr && context ? context->devices : listed(count, devices), programs);
  cl_program handle = nullptr;
  compile(compilation, handle, notify, data, [&](Notify function, void* argument) {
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
