#include <array>
#include <cstdio>
#include <thread>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

void run_bump(const Fixture& host, cl_program program) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(kernel_of(program, "bump", data), count);
  host.show(data);
}

std::string binary_of(cl_program program) {
  size_t size = 0;
  check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
  std::string binary(size, '\0');
  char* into = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof into, &into, nullptr));
  return binary;
}

/// Null if the driver will not have it.
cl_program from_binary(const Fixture& host, const std::string& binary) {
  const size_t size = binary.size();
  const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program program = clCreateProgramWithBinary(host.context, 1, &host.device, &size, &data, nullptr, nullptr);
  if (program != nullptr) check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return program;
}

}  // namespace

// Arguments: a source with a kernel "bump", and its build options.
PROGRAM(given_source) {
  run_bump(host, host.build(host.arguments.at(0), host.arguments.size() > 1 ? host.arguments[1] : ""));
}

PROGRAM(source_in_pieces) {
  const std::string padded = common_source.substr(0, 50) + "not part of it";
  const std::string rest = common_source.substr(50);
  std::array<const char*, 2> pieces{padded.c_str(), rest.c_str()};
  const std::array<size_t, 2> lengths{50, 0};
  cl_program program = clCreateProgramWithSource(host.context, 2, pieces.data(), lengths.data(), Checked());
  check(clBuildProgram(
      program, 0, nullptr, nullptr, [](cl_program, void*) {}, nullptr));
  run_bump(host, program);
}

static cl_program compiled_and_linked(const Fixture& host) {
  cl_program header = host.program(salted + "uint scaled(uint value);\n");
  const char* name = "sub/scaled.h";
  std::array<cl_program, 2> parts{
      host.program("#include \"sub/scaled.h\"\nuint scaled(uint value) { return value * 5 + SALT; }"),
      host.program("#include \"sub/scaled.h\"\nkernel void bump(global uint* d) { d[get_global_id(0)] = "
                   "scaled(d[get_global_id(0)]); }")};
  for (cl_program part : parts) check(clCompileProgram(part, 1, &host.device, "", 1, &header, &name, nullptr, nullptr));
  return clLinkProgram(host.context, 1, &host.device, "", 2, parts.data(), nullptr, nullptr, Checked());
}

PROGRAM(compile_and_link) { run_bump(host, compiled_and_linked(host)); }

PROGRAM(own_binary) {
  cl_program original = host.build(common_source);
  const std::string binary = binary_of(original);
  check(clReleaseProgram(original));
  run_bump(host, from_binary(host, binary));
}

// Arguments: the file in which it caches its binary, and "linked" if that is to have several parts.
PROGRAM(cached_binary) {
  const std::string path = host.arguments.at(0);
  cl_program program = nullptr;
  if (std::FILE* cache = std::fopen(path.c_str(), "rb")) {
    std::fclose(cache);
    program = from_binary(host, load(path));
  }
  if (program == nullptr) {
    program = host.arguments.size() > 1 ? compiled_and_linked(host) : host.build(common_source);
    const std::string binary = binary_of(program);
    std::FILE* cache = std::fopen(path.c_str(), "wb");
    std::fwrite(binary.data(), 1, binary.size(), cache);
    std::fclose(cache);
  }
  run_bump(host, program);
}

namespace {

void run_spirv(Fixture& host, decltype(&clCreateProgramWithIL) create) {
  size_t versions = 0;
  Fixture::require(clGetDeviceInfo(host.device, CL_DEVICE_IL_VERSION, 0, nullptr, &versions) == CL_SUCCESS &&
                   versions > 1);
  const std::string module = load("store_constant.spv");
  cl_program program = create(host.context, module.data(), module.size(), Checked());
  const cl_uint value = 42;
  check(clSetProgramSpecializationConstant(program, 7, sizeof value, &value));
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  cl_mem data = host.buffer_of(noise(count));
  host.launch(kernel_of(program, "store", data), 1);
  host.launch(host.bump(data), count);
  host.show(data);
}

}  // namespace

PROGRAM(spirv_with_constant) { run_spirv(host, clCreateProgramWithIL); }

PROGRAM(core_function_fetched_by_name) {
  run_spirv(host, host.extension<decltype(&clCreateProgramWithIL)>("clCreateProgramWithILKHR"));
}

PROGRAM(build_that_fails_first) {
  std::printf("%d\n", clBuildProgram(host.program("kernel void broken() { undeclared_name; }"), 0, nullptr, "", nullptr,
                                     nullptr));
  run_bump(host, host.build(common_source));
}

PROGRAM(all_kernels_and_a_clone) {
  Fixture::require(host.device_value(CL_DEVICE_NUMERIC_VERSION) != 0);
  std::array<cl_kernel, 1> kernels{};
  cl_program program = host.build(
      salted + "kernel void add(global uint* data, uint amount) { data[get_global_id(0)] += amount * SALT; }");
  check(clCreateKernelsInProgram(program, 1, kernels.data(), nullptr));
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel clone = clCloneKernel(with_arguments(kernels[0], data, cl_uint{3}), Checked());
  host.launch(with_arguments(kernels[0], data, cl_uint{100}), count);
  host.launch(clone, count);
  host.show(data);
}

// The driver gives a new kernel the handle of the last one, and the first argument that it gets is a number.
PROGRAM(numbers_for_kernels_made_anew) {
  cl_program program =
      host.build(salted + "kernel void add(uint amount, global uint* d) { d[get_global_id(0)] += amount * SALT; }");
  cl_mem data = host.buffer_of(noise(count));
  for (cl_uint round = 1; round <= 40; ++round) {
    cl_kernel kernel = clCreateKernel(program, "add", Checked());
    for (cl_uint amount = 0; amount < 50 * round; ++amount) check(clSetKernelArg(kernel, 0, sizeof amount, &amount));
    host.launch(with_arguments(kernel, round, data), count);
    host.finish();
    check(clReleaseKernel(kernel));
  }
  host.show(data);
}

// Each thread is likely to get the stack of the one before it, by which the recorder knows a thread.
PROGRAM(numbers_from_one_thread_after_another) {
  cl_program program =
      host.build(salted + "kernel void add(uint amount, global uint* d) { d[get_global_id(0)] += amount * SALT; }");
  cl_kernel kernel = clCreateKernel(program, "add", Checked());
  cl_mem data = host.buffer_of(noise(count));
  for (cl_uint round = 1; round <= 8; ++round) {
    std::thread([&] { host.launch(with_arguments(kernel, round, data), count); }).join();
    std::thread([&] { with_arguments(kernel, 100 * round); }).join();
    host.launch(kernel, count);
  }
  host.show(data);
}

PROGRAM(argument_kinds) {
  struct Pair {
    cl_uchar small;
    cl_uint large;
  };
  // Options keep PoCL from describing the arguments to the recorder, which then has to guess what is a handle.
  cl_program program = host.build(salted + R"(
    typedef struct { uchar small; uint large; } Pair;
    kernel void kinds(global ulong* out, ulong number, global uint* absent, Pair pair, local uint* scratch) {
      scratch[get_local_id(0)] = pair.small + pair.large + SALT;
      out[get_global_id(0)] = number + scratch[get_local_id(0)] + (absent == 0);
    })",
                                  "-DOPTION");
  cl_mem out = host.buffer(bytes);
  cl_kernel kernel = kernel_of(program, "kinds", out, reinterpret_cast<cl_ulong>(out), cl_mem{}, Pair{1, 2});
  check(clSetKernelArg(kernel, 4, 64, nullptr));
  host.launch(kernel, count / 2, 16);
  std::printf("%d\n", static_cast<int>(host.read<cl_ulong>(out, count / 2)[5] - reinterpret_cast<cl_ulong>(out)));
}

PROGRAM(rebuilt_with_other_options) {
  cl_program program = host.build(
      salted + "kernel void bump(global uint* d) { d[get_global_id(0)] += (AMOUNT) * SALT; }", "-DAMOUNT=\"1 + 2\"");
  check(clBuildProgram(program, 0, nullptr, "-DAMOUNT=5", nullptr, nullptr));
  run_bump(host, program);
}
