// Runs one of the kernels in miscompiles/, and prints a digest of its output: miscompile NAME [BUILD-OPTIONS [ITEMS]]

#include <cstdio>

#include "kernels/host.hpp"

int main(int count, char** arguments) {
  using namespace sample;
  if (count < 2) {
    std::fputs("usage: miscompile NAME [BUILD-OPTIONS [ITEMS]]\n", stderr);
    return 2;
  }
  const Host host;
  const size_t items = count > 3 ? std::stoul(arguments[3]) : 64;
  // Each kernel reads its input from both ends.
  const std::string mirrored = "63 - gid";
  std::string source = load(std::string("miscompiles/") + arguments[1] + ".cl");
  source.replace(source.find(mirrored), mirrored.size(), std::to_string(items - 1) + " - gid");
  cl_program program = host.build(source, count > 2 ? arguments[2] : "");
  cl_mem out = host.buffer_of(Words(items));
  host.launch(kernel_of(program, "k", out, host.buffer_of(noise(items)), cl_uint{3}, cl_uint{2}), items, 16);
  std::printf("%08x\n", digest(host.read(out, items)));
}
