// Runs the kernels of planted_faults.hpp.

#include <algorithm>
#include <cstdio>
#include <span>

#include "tests/programs/planted_faults.hpp"
#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_ext.h>

using namespace sample;

namespace {

constexpr size_t word = sizeof(cl_uint);
constexpr cl_uint extra_index = 2;

/// It has as many lines as the source that it is given, and one is put before them.
std::string kernel_source(const PlantedFault& fault) {
  std::string text(fault.source);
  const size_t start = text.find("KERNEL(");
  text.insert(text.find('\n', start),
              " { uint i = get_global_id(0), l = get_local_id(0), n = get_global_size(0);"
              " uint one = plan[i] >> 1, all = plan[i] & 1;");
  return text.replace(start, sizeof "KERNEL",
                      "kernel void " + std::string(fault.name) + "(global uint* out, global const uint* plan, ");
}

/// Two in the planted work-item, and one more in all of its group.
Words plan_for(size_t items) {
  Words plan(items);
  const size_t chosen = planted_item(items);
  std::fill_n(&plan[chosen - chosen % planted_group], planted_group, 1);
  plan[chosen] = 3;
  return plan;
}

void* svm_words(const Fixture& host, const Words& words) {
  Fixture::require(host.device_value(CL_DEVICE_SVM_CAPABILITIES) != 0);
  void* address = clSVMAlloc(host.context, CL_MEM_READ_WRITE, words.size() * word, 0);
  check(clEnqueueSVMMemcpy(host.queue, CL_TRUE, address, words.data(), words.size() * word, 0, nullptr, nullptr));
  return address;
}

void set_svm_pointer(const Fixture& host, cl_kernel kernel, const Words& words) {
  void* target = svm_words(host, words);
  void* link = svm_words(host, {0, 0});
  check(clEnqueueSVMMemcpy(host.queue, CL_TRUE, link, &target, sizeof target, 0, nullptr, nullptr));
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
  check(clSetKernelArgSVMPointer(kernel, extra_index, link));
}

void set_usm(const Fixture& host, cl_kernel kernel, const Words& words) {
  host.require_extension("cl_intel_unified_shared_memory");
  void* address = host.extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL")(host.context, host.device, nullptr,
                                                                                    words.size() * word, 0, Checked());
  check(host.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL")(host.queue, CL_TRUE, address, words.data(),
                                                                        words.size() * word, 0, nullptr, nullptr));
  check(
      host.extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL")(kernel, extra_index, address));
}

cl_mem memory_for(const Fixture& host, Extra extra, Words words) {
  const size_t size = words.size() * word;
  if (extra == Extra::constant_table) return host.buffer_of(noise(planted_group + 1));
  if (extra == Extra::sub_buffer) {
    words.resize(words.size() + planted_group);
    const cl_buffer_region start{0, size};
    return clCreateSubBuffer(host.buffer_of(words), 0, CL_BUFFER_CREATE_TYPE_REGION, &start, Checked());
  }
  if (extra == Extra::image) {
    Fixture::require(host.device_value(CL_DEVICE_IMAGE_SUPPORT) != 0);
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    return clCreateImage2D(host.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, planted_group, planted_group,
                           0, noise(planted_group * planted_group).data(), Checked());
  }
  if (extra == Extra::unwritten) {
    cl_mem buffer = host.buffer(size);
    words.pop_back();
    host.write(buffer, words);
    return buffer;
  }
  const cl_mem_flags access = extra == Extra::read_only    ? CL_MEM_READ_ONLY
                              : extra == Extra::write_only ? CL_MEM_WRITE_ONLY
                                                           : CL_MEM_READ_WRITE;
  return host.buffer(size, access | CL_MEM_COPY_HOST_PTR, words.data());
}

void set_extra(const Fixture& host, cl_kernel kernel, Extra extra, size_t items, cl_command_queue aside) {
  Words words(items + 1);
  for (cl_uint index = 0; index < words.size(); ++index) words[index] = index % 251;
  if (extra == Extra::local_words) return check(clSetKernelArg(kernel, extra_index, planted_group * word, nullptr));
  if (extra == Extra::svm) return check(clSetKernelArgSVMPointer(kernel, extra_index, svm_words(host, words)));
  if (extra == Extra::svm_pointer) return set_svm_pointer(host, kernel, words);
  if (extra == Extra::usm) return set_usm(host, kernel, words);
  cl_mem memory = memory_for(host, extra, std::move(words));
  check(clSetKernelArg(kernel, extra_index, sizeof(cl_mem), &memory));
  if (extra != Extra::uploaded_aside) return;
  static const Words news = noise(planted_group);
  check(clEnqueueWriteBuffer(aside, memory, CL_FALSE, items / 2 * word, news.size() * word, news.data(), 0, nullptr,
                             nullptr));
}

}  // namespace

// planted faulty|twin ITEMS NAME... runs those kernels. Without arguments it lists the name, the cause and the lines of
// each.
PROGRAM(planted) {
  if (host.arguments.size() < 3) {
    for (const PlantedFault& fault : planted_faults()) {
      std::printf("%s %s", std::string(fault.name).c_str(), std::string(fault.cause).c_str());
      for (size_t at = fault.source.find("// here"); at != std::string::npos; at = fault.source.find("// here", at + 1))
        std::printf(" %td", 2 + std::ranges::count(fault.source.substr(0, at), '\n'));
      std::puts("");
    }
    return;
  }
  const size_t items = std::stoul(host.arguments[1]);
  const bool is_twin = host.arguments[0] == "twin";
  cl_command_queue aside = host.new_queue();
  const std::string choice = is_twin ? "#define WRONG(a, b) (b)\n" : "#define WRONG(a, b) (a)\n";
  cl_mem plan = host.buffer_of(plan_for(items));
  for (const PlantedFault& fault : planted_faults()) {
    if (std::ranges::count(host.arguments, fault.name) == 0) continue;
    cl_mem out = host.buffer_of(Words(items));
    cl_program program = host.build(kernel_source(fault).insert(0, choice));
    cl_kernel kernel = kernel_of(program, std::string(fault.name).c_str(), out, plan);
    set_extra(host, kernel, fault.extra, items, aside);
    if (is_twin) check(clFinish(aside));
    host.launch(kernel, items, planted_group);
    host.show(out, items);
    check(clFinish(aside));
  }
}

// kernel_file SOURCE ITEMS GROUP WORD... launches the first kernel of a file. Its arguments are a buffer with a word
// for each work-item, one with the given words, and another like the first. After "+" the same may follow for another
// file. SAMPLE_OPTIONS has the build options.
PROGRAM(kernel_file) {
  const char* options = std::getenv("SAMPLE_OPTIONS");
  for (std::span<const std::string> rest = host.arguments; rest.size() > 3;) {
    const size_t items = std::stoul(rest[1]);
    Words data;
    for (size_t at = 3; at < rest.size() && rest[at] != "+"; ++at) data.push_back(std::stoi(rest[at]));
    cl_kernel kernel = nullptr;
    check(clCreateKernelsInProgram(host.build(load(rest[0]), options != nullptr ? options : ""), 1, &kernel, nullptr));
    cl_mem out = host.buffer_of(Words(items));
    host.launch(with_arguments(kernel, out, host.buffer_of(data), host.buffer_of(Words(items))), items,
                std::stoul(rest[2]));
    host.show(out, items);
    rest = rest.subspan(std::min(data.size() + 4, rest.size()));
  }
}
