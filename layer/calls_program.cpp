// Creating programs, and following their binaries.

#include <cstring>
#include <unordered_map>

#include "layer/calls.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/references.hpp"
#include "layer/source_store.hpp"
#include "layer/windows_paths.hpp"

namespace clr::layer {
namespace {

/// The binaries for which the trace has an ExportBinary.
struct ExportedBinaries {
  std::mutex mutex;
  std::unordered_map<Hash, Id, HashHasher> by_content;
};

Id exported_as(ByteSpan binary) {
  const Hash content = hash_of(binary);
  auto& exported = per_process<ExportedBinaries>();
  const std::lock_guard lock(exported.mutex);
  const auto found = exported.by_content.find(content);
  return found == exported.by_content.end() ? 0 : found->second;
}

void note_export(ByteSpan binary, Id id) {
  auto& exported = per_process<ExportedBinaries>();
  const std::lock_guard lock(exported.mutex);
  exported.by_content[hash_of(binary)] = id;
}

/// `creation` has its content inline, and `recipe` is that of a binary.
ProgramVariant record_variant(CreateProgram creation, DeviceList devices, Recipe recipe = {}) {
  if (creation.form == ProgramForm::source || creation.form == ProgramForm::il) recipe = {creation};
  creation = std::get<CreateProgram>(with_stored_data(std::move(creation)));
  emit(creation);
  ProgramVariant variant{creation.id, std::move(devices)};
  // A binary can be linked or taken again without a build.
  if (creation.form == ProgramForm::exported_binary && !recipe.empty())
    variant.recipe = std::make_shared<const Recipe>(recipe);
  variant.origin = std::make_shared<const ProgramOrigin>(ProgramOrigin{std::move(creation), std::move(recipe)});
  return variant;
}

std::shared_ptr<Program> record_program(cl_program handle, cl_context context_handle, CreateProgram command,
                                        ByteSpan content) {
  const auto context = find<Context>(context_handle);
  auto program = adopt<Program>(handle, context);
  command.id = program->id;
  command.context = id_of(context);
  command.content = Blob::holding(content);
  program->variants.start({record_variant(std::move(command), context ? context->devices : DeviceList())});
  return program;
}

/// The user may be about to wait for a long run, and would otherwise learn this only from the summary.
void warn_of_unknown_binary() {
  static std::atomic<bool> has_told{false};
  if (started_by_record() && !has_told.exchange(true)) {
    tell_user(
        "the application has loaded a compiled program that no recording saw being built, so this trace will replay "
        "on this driver only; for any other, stop now and record again with --prefer-source");
  }
  note(NoteKind::warning,
       "a program was made from a binary whose source the run never showed, so the trace is tied to this driver; "
       "record with --prefer-source to replay it on others");
}

/// Adds the device to the variant that has the same binary, or to a new one.
void record_binary(const Program& program, cl_device_id device, ByteSpan binary,
                   std::vector<std::pair<Hash, ProgramVariant>>& variants) {
  const Id context = id_of(program.owner);
  const Hash content = hash_of(binary);
  Recipe recipe = recall_source(device, binary);
  Id exported = exported_as(binary);
  if (exported == 0 && !recipe.empty()) {
    exported = record_export_from(recipe, context);
    note_export(binary, exported);
  }
  for (auto& [known, variant] : variants) {
    if (known == content || (exported != 0 && variant.origin->creation.binary == exported))
      return variant.devices.push_back(device);
  }
  CreateProgram creation{variants.empty() ? program.id : new_id(), context, ProgramForm::exported_binary};
  creation.binary = exported;
  if (exported == 0) {
    creation = {creation.id, context, ProgramForm::binary, Blob::holding(binary), device_id(device)};
    warn_of_unknown_binary();
  }
  variants.emplace_back(content, record_variant(std::move(creation), {device}, std::move(recipe)));
}

cl_program create_from_source(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                              cl_int* status) {
  cl_program handle = next.clCreateProgramWithSource(context, count, strings, lengths, status);
  if (handle == nullptr) return nullptr;
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    // Applications often count the terminator in a length.
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    source.append(strings[index], has_length ? strnlen(strings[index], lengths[index]) : std::strlen(strings[index]));
  }
  source = portable_source(std::move(source));
  const auto program = record_program(handle, context, {}, bytes_of(source));
  program->source = std::move(source);
  return handle;
}

cl_program create_from_il(decltype(next.clCreateProgramWithIL) real, cl_context context, const void* module,
                          size_t size, cl_int* status) {
  cl_program handle = real(context, module, size, status);
  if (handle != nullptr)
    record_program(handle, context, {.form = ProgramForm::il}, {static_cast<const uint8_t*>(module), size});
  return handle;
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                              const unsigned char** binaries, cl_int* statuses, cl_int* status) {
  const bool given =
      count > 0 && devices != nullptr && lengths != nullptr && binaries != nullptr && binaries[0] != nullptr;
  if (options().prefer_source && given && exported_as({binaries[0], lengths[0]}) == 0) {
    note(NoteKind::warning, "--prefer-source refused a cached binary, so that the application would build from source");
    if (statuses != nullptr) std::fill_n(statuses, count, CL_INVALID_BINARY);
    *status = CL_INVALID_BINARY;
    return nullptr;
  }
  cl_program handle = next.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
  if (handle == nullptr) return nullptr;
  const auto program = adopt<Program>(handle, find<Context>(context));
  std::vector<std::pair<Hash, ProgramVariant>> by_binary;
  for (cl_uint index = 0; index < count; ++index)
    record_binary(*program, devices[index], {binaries[index], lengths[index]}, by_binary);
  std::vector<ProgramVariant> variants;
  for (auto& [content, variant] : by_binary) variants.push_back(std::move(variant));
  program->variants.start(std::move(variants));
  return handle;
}

cl_program create_built_in(cl_context context, cl_uint count, const cl_device_id* devices, const char* names,
                           cl_int* status) {
  cl_program handle = next.clCreateProgramWithBuiltInKernels(context, count, devices, names, status);
  if (handle == nullptr) return nullptr;
  record_program(handle, context, {.form = ProgramForm::built_in, .device = device_id(devices[0])}, bytes_of(names));
  note(NoteKind::warning, "a program is made of built-in kernels, so the trace is tied to this driver");
  return handle;
}

template <class Value>
std::vector<Value> for_each_device(cl_program program, cl_program_info name) {
  size_t size = 0;
  if (next.clGetProgramInfo(program, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Value> values(size / sizeof(Value[1]));
  return next.clGetProgramInfo(program, name, size, values.data(), nullptr) == CL_SUCCESS ? values
                                                                                          : std::vector<Value>();
}

void record_export(cl_program handle, std::span<unsigned char* const> binaries) {
  const auto program = find<Program>(handle);
  if (!program) return;
  const auto sizes = for_each_device<size_t>(handle, CL_PROGRAM_BINARY_SIZES);
  const auto devices = for_each_device<cl_device_id>(handle, CL_PROGRAM_DEVICES);
  // Some drivers list binaries only for the devices of the last build, and nothing says whose they are.
  if (sizes.size() < devices.size() && program->variants.built().size() > 1) return;
  std::map<Id, Id> by_variant;
  for (size_t index = 0; index < std::min({binaries.size(), sizes.size(), devices.size()}); ++index) {
    if (binaries[index] == nullptr || sizes[index] == 0) continue;
    const ByteSpan binary(binaries[index], sizes[index]);
    ProgramVariant variant = program->variants.on(devices[index]);
    // The places then need not match.
    if (const auto built = program->variants.built(); !variant.is_built && !built.empty() && built[0].is_built)
      variant = built[0];
    const auto [exported, is_new] = by_variant.try_emplace(variant.id);
    if (is_new) {
      exported->second = new_id();
      emit(ExportBinary{exported->second, variant.id});
    }
    note_export(binary, exported->second);
    if (variant.recipe) remember_source(devices[index], binary, *variant.recipe);
  }
}

cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void* value, size_t* needed) {
  Call::current()->ignore_status();
  const cl_int status = next.clGetProgramInfo(program, name, size, value, needed);
  if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value != nullptr) {
    record_export(program, {static_cast<unsigned char**>(value), size / sizeof(void*)});
  }
  return status;
}

cl_int set_spec_constant(cl_program program, cl_uint constant, size_t size, const void* value) {
  const cl_int status = next.clSetProgramSpecializationConstant(program, constant, size, value);
  if (status != CL_SUCCESS) return status;
  SetSpecConstant command{0, constant, copy_bytes(value, size)};
  if (const auto known = find<Program>(program)) {
    known->variants.set_constant(std::move(command));
  } else {
    emit(command);
  }
  return status;
}

}  // namespace

void wrap_program_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clCreateProgramWithSource, create_from_source);
  CLR_WRAP(table, clCreateProgramWithIL, create_from_il);
  CLR_WRAP(table, clCreateProgramWithBinary, create_from_binary);
  CLR_WRAP(table, clCreateProgramWithBuiltInKernels, create_built_in);
  CLR_WRAP(table, clGetProgramInfo, get_program_info);
  CLR_WRAP(table, clSetProgramSpecializationConstant, set_spec_constant);
  CLR_WRAP(table, clRetainProgram, record_retain<ObjectKind::program, cl_program>);
  CLR_WRAP(table, clReleaseProgram, record_release<ObjectKind::program, cl_program>);
  add_extension<create_from_il>(extensions, "clCreateProgramWithILKHR");
}

}  // namespace clr::layer
