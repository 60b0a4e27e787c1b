// Programs that use the devices of one context differently.

#include <array>

#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_ext.h>

using namespace sample;

namespace {

std::string adding() {
  return salted + "kernel void add(global uint* d, uint times) { d[get_global_id(0)] += AMOUNT * times * SALT; }";
}

struct TwoDevices : Host {
  /// With an argument, they are parts of one device.
  explicit TwoDevices(const Fixture& host) {
    cl_uint total = 0;
    constexpr std::array<cl_device_partition_property, 5> counts{CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    check(host.arguments.empty() ? clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices.data(), &total)
                                 : clCreateSubDevices(device, counts.data(), 2, devices.data(), &total));
    Fixture::require(total >= 2);
    context = clCreateContext(nullptr, 2, devices.data(), nullptr, nullptr, Checked());
  }

  void run_on_each(cl_program program) {
    cl_mem data = buffer_of(noise(count));
    cl_kernel kernel = clCloneKernel(kernel_of(program, "add", data, cl_uint{2}), Checked());
    for (cl_uint times = 3; cl_device_id each : devices) {
      device = each;
      queue = new_queue();
      launch(kernel, count);
      show(read(data, count));
      with_arguments(kernel, data, times);
    }
  }

  std::array<cl_device_id, 2> devices{};
};

}  // namespace

PROGRAM(options_differ_by_device) {
  TwoDevices both(host);
  cl_program program = both.program(adding());
  check(clBuildProgram(program, 1, &both.devices[0], "-DAMOUNT=10", nullptr, nullptr));
  check(clBuildProgram(program, 1, &both.devices[1], "-DAMOUNT=200", nullptr, nullptr));
  both.run_on_each(program);
}

PROGRAM(binaries_differ_by_device) {
  TwoDevices both(host);
  std::array<std::vector<unsigned char>, 2> binaries;
  for (size_t index = 0; index < 2; ++index) {
    cl_program program = both.program(adding());
    check(clBuildProgram(program, 0, nullptr, index == 0 ? "-DAMOUNT=10" : "-DAMOUNT=200", nullptr, nullptr));
    std::array<size_t, 2> sizes{};
    check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes.data(), nullptr));
    std::array taken{std::vector<unsigned char>(sizes[0]), std::vector<unsigned char>(sizes[1])};
    std::array into{taken[0].data(), taken[1].data()};
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof into, into.data(), nullptr));
    binaries[index] = taken[index];
  }
  const std::array sizes{binaries[0].size(), binaries[1].size()};
  std::array<const unsigned char*, 2> data{binaries[0].data(), binaries[1].data()};
  cl_program program =
      clCreateProgramWithBinary(both.context, 2, both.devices.data(), sizes.data(), data.data(), nullptr, Checked());
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  both.run_on_each(program);
}

// The loader need not export these, and the driver refuses both calls.
PROGRAM(table_functions_fetched_by_name) {
  constexpr std::array<cl_device_partition_property_ext, 1> no_properties{};
  cl_int status = CL_SUCCESS;
  host.extension<cl_event (*)(cl_context, void*, cl_int*)>("clCreateEventFromGLsyncKHR")(nullptr, nullptr, &status);
  show({static_cast<cl_uint>(status)});
  status = host.extension<clCreateSubDevicesEXT_fn>("clCreateSubDevicesEXT")(nullptr, no_properties.data(), 0, nullptr,
                                                                             nullptr);
  show({static_cast<cl_uint>(status)});
  bump_and_show(host);
}
