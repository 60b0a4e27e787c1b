// The kernels that released compilers get wrong, each in the middle of the pipeline.

#include "kernels/cases/pipeline.hpp"

namespace {

using namespace sample;

void run_miscompile(Pipeline& host, const std::string& name) {
  constexpr size_t count = 64;
  cl_mem out = host.buffer_of(Words(count));
  cl_program program = host.build(load("miscompiles/" + name + ".cl"));
  host.launch(kernel_of(program, "k", out, host.buffer_of(noise(count)), cl_uint{3}, cl_uint{2}), count, 16);
  check(clEnqueueCopyBuffer(host.queue, out, host.data, 0, 0, count * sizeof(cl_uint), 0, nullptr, nullptr));
}

}  // namespace

CASE(pocl_optimizer) { run_miscompile(host, "pocl-optimizer"); }
CASE(pocl_regression) { run_miscompile(host, "pocl-regression"); }
CASE(rusticl_crash) { run_miscompile(host, "rusticl-crash"); }
CASE(rusticl_wrong_value) { run_miscompile(host, "rusticl-wrong-value"); }
