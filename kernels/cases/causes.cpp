// One case for each cause that a diagnosis can name.

#include "kernels/cases/pipeline.hpp"

using namespace sample;

namespace {

void run_in_place(const Pipeline& host, const char* name, const std::string& options = "") {
  host.launch(kernel_of(host.build_case(name, options), name, host.data), items, group);
}

/// For a kernel that takes an output and the data; the output then replaces the data.
void run_into(const Pipeline& host, const char* name, cl_mem out, size_t local = group) {
  host.launch(kernel_of(host.build_case(name), name, out, host.data), items, local);
  check(clEnqueueCopyBuffer(host.queue, out, host.data, 0, 0, data_bytes, 0, nullptr, nullptr));
}

}  // namespace

CASE(missing_barrier) { run_in_place(host, "reverse_tiles"); }
CASE(divergent_barrier) { run_in_place(host, "share_first"); }
CASE(uninitialized_variable) { run_in_place(host, "classify"); }
CASE(signed_overflow) { run_in_place(host, "saturate"); }
CASE(out_of_bounds) { run_into(host, "differences", host.buffer(data_bytes)); }
CASE(unknown_group_size) { run_into(host, "group_offsets", host.buffer(data_bytes), host.fixed ? group : 0); }
CASE(miscompiled) { run_in_place(host, "scramble"); }
CASE(overtaken) { run_in_place(host, "scramble"); }

CASE(uninitialized_buffer) {
  cl_mem totals = host.buffer(data_bytes);
  const Words zeros(items);
  check(clEnqueueWriteBuffer(host.queue, totals, CL_TRUE, 0, host.fixed ? data_bytes : data_bytes / 2, zeros.data(), 0,
                             nullptr, nullptr));
  run_into(host, "add_to_totals", totals);
}

CASE(unordered_queues) {
  cl_command_queue other = host.new_queue();
  cl_kernel kernel = kernel_of(host.build_case("scramble"), "scramble", host.data);
  if (host.fixed) host.finish();
  check(clEnqueueNDRangeKernel(other, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr));
  check(clFinish(other));
}

CASE(rounding) {
  cl_mem scaled = host.buffer(data_bytes);
  host.launch(kernel_of(host.build_case("scale"), "scale", scaled, host.data), items, group);
  host.read(scaled, items);
}

CASE(fast_math) {
  cl_mem sums = host.buffer(data_bytes);
  host.launch(kernel_of(host.build_case("small_change", host.fixed ? "" : "-cl-fast-relaxed-math"), "small_change",
                        sums, host.data),
              items, group);
  host.read(sums, items);
}

CASE(atomic_order) {
  cl_mem list = host.buffer_of(Words(items));
  host.launch(kernel_of(host.build_case("collect"), "collect", list, host.buffer_of(Words(1)), host.data), items,
              group);
  host.read(list, items);
}
