// The demo: a correct program whose results change under -cl-fast-relaxed-math. Its argument is the build options.

#include <cstdio>

#include "kernels/host.hpp"

int main(int count, char** arguments) {
  using namespace sample;
  constexpr size_t accounts = 64;
  constexpr cl_uint days = 1000;
  constexpr float opening = 1e7F;
  const Host host;
  cl_program program = host.build(load("compensated_sum.cl"), count > 1 ? arguments[1] : "");

  std::vector<float> amounts;
  for (const cl_uint word : noise(accounts * days)) amounts.push_back(static_cast<float>(word >> 20) / 10000);
  cl_mem balance = host.buffer_of(std::vector<float>(accounts, opening));
  cl_mem gain = host.buffer(accounts * sizeof(float));
  host.launch(kernel_of(program, "accumulate", balance, host.buffer_of(amounts), days), accounts, 16);
  host.launch(kernel_of(program, "subtract", gain, balance, opening), accounts, 16);
  std::printf("the first account gained %g\n", host.read<float>(gain, accounts)[0]);
}
