#include "tests/programs/program.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>

namespace sample {
namespace {

std::map<std::string, void (*)(Fixture&)>& programs() {
  static std::map<std::string, void (*)(Fixture&)> all;
  return all;
}

}  // namespace

const std::string salted = "#ifndef SALT\n#define SALT 1\n#endif\n";
const std::string common_source = salted + R"(
kernel void mix_in(global uint* out, global const uint* in) {
  size_t i = get_global_id(0);
  out[i] = in[i] * 3 + (uint)i + SALT;
}
kernel void bump(global uint* data) { data[get_global_id(0)] = data[get_global_id(0)] * 5 + SALT; }
)";

cl_kernel Fixture::unbound(const char* name) {
  if (program_ == nullptr) program_ = build(common_source);
  return kernel_of(program_, name);
}

cl_kernel Fixture::mix(cl_mem out, cl_mem in) { return with_arguments(unbound("mix_in"), out, in); }
cl_kernel Fixture::bump(cl_mem data) { return with_arguments(unbound("bump"), data); }
void Fixture::show(cl_mem buffer, size_t words) const { sample::show(read(buffer, words)); }

void Fixture::write(cl_mem to, const Words& words, cl_bool blocking) const {
  check(
      clEnqueueWriteBuffer(queue, to, blocking, 0, words.size() * sizeof(cl_uint), words.data(), 0, nullptr, nullptr));
}

cl_uint* Fixture::map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) const {
  return static_cast<cl_uint*>(
      clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, Checked()));
}

void Fixture::unmap(cl_mem buffer, void* pointer) const {
  check(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
}

void Fixture::require(bool available) {
  if (!available) std::exit(skipped);
}

void Fixture::require_extension(const std::string& name) const {
  std::string all(1 << 16, '\0');
  check(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, all.size(), all.data(), nullptr));
  require(all.find(name) != std::string::npos);
}

cl_ulong Fixture::device_value(cl_device_info name) const {
  cl_ulong value = 0;
  size_t size = 0;
  if (clGetDeviceInfo(device, name, 0, nullptr, &size) == CL_SUCCESS)
    clGetDeviceInfo(device, name, size, &value, nullptr);
  return value;
}

void show(const Words& words) {
  std::printf("%08x\n", digest(words));
  std::fflush(stdout);
}

void show(const cl_uint* words, size_t length) { show(Words(words, words + length)); }

cl_mem bump_and_show(Fixture& host) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  host.show(data);
  return data;
}

bool add_program(const char* name, void (*body)(Fixture&)) { return programs().emplace(name, body).second; }

}  // namespace sample

int main(int words, char** arguments) {
  const auto found = sample::programs().find(words > 1 ? arguments[1] : "");
  if (found == sample::programs().end()) {
    for (const auto& [name, body] : sample::programs()) std::puts(name.c_str());
    return 2;
  }
  sample::Fixture fixture;
  fixture.arguments.assign(arguments + 2, arguments + words);
  found->second(fixture);
}
