// Programs for the reports: one whose runs can be made to differ in each way, and one with results to draw.

#include <algorithm>
#include <array>

#include "tests/programs/program.hpp"

using namespace sample;

// Two independent jobs of two launches and a read-back each, which share a table. Arguments: a folder that holds
// step.h, and then words that each change one thing.
PROGRAM(two_jobs) {
  const auto has = [&](const char* word) { return std::count(host.arguments.begin(), host.arguments.end(), word) > 0; };
  if (has("side-calls")) {
    check(clReleaseMemObject(host.buffer_of(noise(8))));
    host.new_queue();
    clReleaseKernel(nullptr);
  }
  const std::string& folder = host.arguments.at(0);
  const std::string source =
      "#include \"" + (folder.starts_with('/') ? folder + "/" : "") +
      "step.h\"\nkernel void advance(global uint* data, global " + (has("plain-table") ? "" : "const ") +
      "uint* table, uint bias, uint unused) {\n  size_t i = get_global_id(0);\n  data[i] = data[i] * " +
      (has("source") ? "7" : "5") + " + table[i] + bias + STEP + SALT;\n}\n";
  cl_program program = host.build(
      source, "-I " + folder + (has("option") ? " -DSALT=2" : " -DSALT=1") + (has("idle-option") ? " -DIDLE" : ""));
  cl_mem table = host.buffer_of(noise(count, 9));
  std::array<cl_mem, 2> data{};
  const std::array<cl_uint, 2> jobs = has("interleaved") ? std::array{1U, 0U} : std::array{0U, 1U};
  const auto upload = [&](cl_uint job) {
    Words words(count, 100 + job);
    if (has("data") && job == 1) words[12] = 77;
    data[job] = host.buffer(bytes);
    if (!has("halves")) return host.write(data[job], words);
    for (const size_t at : {count / 2, size_t{0}})
      check(clEnqueueWriteBuffer(host.queue, data[job], CL_TRUE, at * 4, bytes / 2, &words[at], 0, nullptr, nullptr));
  };
  const auto advance = [&](cl_uint job) {
    const cl_uint bias = has("scalar") && job == 1 ? 4 : 3;
    host.launch(kernel_of(program, "advance", data[job], table, bias, has("junk") ? 7U : 0U),
                has("size") && job == 0 ? count / 2 : count, has("group") ? 32 : 16);
    if (has("side-calls")) host.finish();
    if (has("looks")) host.read(data[job], 4);
  };
  for (const cl_uint job : jobs) {
    upload(job);
    advance(job);
    if (has("launch") && job == 0) advance(job);
    if (has("interleaved")) continue;
    advance(job);
    host.show(data[job]);
  }
  if (!has("interleaved")) return;
  for (const cl_uint job : jobs) advance(job);
  for (const cl_uint job : jobs) host.show(data[job]);
}

// Arguments: a source with a kernel "k" that takes one buffer or BGRA image, build options, a width, a height, and the
// size of an element or "image". The launch is rounded up to work-groups of 8x4.
PROGRAM(fills_plane) {
  const std::array<size_t, 3> size{std::stoul(host.arguments.at(2)), std::stoul(host.arguments.at(3)), 1};
  const bool is_image = host.arguments.at(4) == "image";
  std::vector<uint8_t> content(size[0] * size[1] * (is_image ? 4 : std::stoul(host.arguments[4])));
  const cl_image_format format{CL_BGRA, CL_UNORM_INT8};
  cl_mem out = is_image ? clCreateImage2D(host.context, CL_MEM_COPY_HOST_PTR, &format, size[0], size[1], 0,
                                          content.data(), Checked())
                        : host.buffer_of(content);
  const std::array<size_t, 2> local{8, 4};
  const std::array<size_t, 2> global{(size[0] + 7) / 8 * 8, (size[1] + 3) / 4 * 4};
  check(clEnqueueNDRangeKernel(host.queue, kernel_of(host.build(host.arguments[0], host.arguments[1]), "k", out), 2,
                               nullptr, global.data(), local.data(), 0, nullptr, nullptr));
  const std::array<size_t, 3> origin{};
  if (is_image) {
    check(clEnqueueReadImage(host.queue, out, CL_TRUE, origin.data(), size.data(), 0, 0, content.data(), 0, nullptr,
                             nullptr));
  } else {
    host.read<uint8_t>(out, content.size());
  }
}

// Argument: how many launches to make, of a kernel that does next to nothing.
PROGRAM(many_small_launches) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.bump(data);
  for (unsigned long left = std::stoul(host.arguments.at(0)); left > 0; --left) {
    host.launch(kernel, 16, 16);
    if (left % 1000 == 0) host.finish();
  }
  host.show(data);
}
