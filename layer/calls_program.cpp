// Creating programs, and following their binaries.

#include <cstring>
#include <unordered_map>

#include "layer/calls.hpp"
#include "layer/output_file.hpp"
#include "layer/per_process.hpp"
#include "layer/references.hpp"
#include "layer/windows_paths.hpp"

namespace clr::layer {
namespace {

/// The binaries that this process took from its own programs.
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

std::shared_ptr<Program> record_program(cl_program handle, cl_context context, CreateProgram command,
                                        ByteSpan content) {
  auto program = adopt<Program>(handle, find<Context>(context));
  command.id = program->id;
  command.context = id_of(program->owner);
  command.content = store_for_program(content);
  emit(command);
  return program;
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
  const ByteSpan binary(binaries[0], lengths[0]);
  if (const Id exported = exported_as(binary)) {
    record_program(handle, context, {.form = ProgramForm::exported_binary, .binary = exported}, {});
  } else {
    record_program(handle, context, {.form = ProgramForm::binary, .device = device_id(devices[0])}, binary);
    note(NoteKind::warning,
         "a program was made from a binary whose source the run never showed, so the trace is tied to this driver; "
         "record with --prefer-source to replay it on others");
  }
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

void record_export(cl_program handle, std::span<unsigned char* const> binaries) {
  const auto program = find<Program>(handle);
  std::vector<size_t> sizes(binaries.size());
  size_t used = 0;
  if (!program || next.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(size_t), sizes.data(),
                                        &used) != CL_SUCCESS) {
    return;
  }
  const Id id = new_id();
  emit(ExportBinary{id, program->id});
  auto& exported = per_process<ExportedBinaries>();
  const std::lock_guard lock(exported.mutex);
  for (size_t index = 0; index < std::min(binaries.size(), used / sizeof(size_t)); ++index) {
    if (binaries[index] != nullptr && sizes[index] > 0)
      exported.by_content[hash_of({binaries[index], sizes[index]})] = id;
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
  if (status == CL_SUCCESS) emit(SetSpecConstant{id_of(find<Program>(program)), constant, copy_bytes(value, size)});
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
