// fault_case NAME [fixed]: runs one case, and prints a digest of the pipeline's result.

#include "kernels/cases/pipeline.hpp"

#include <cstdio>
#include <map>

namespace sample {
namespace {

std::map<std::string, void (*)(Pipeline&)>& cases() {
  static std::map<std::string, void (*)(Pipeline&)> all;
  return all;
}

}  // namespace

Pipeline::Pipeline(bool is_fixed)
    : fixed(is_fixed), data(buffer_of(noise(items))), stir_(kernel_of(build(load("cases/stir.cl")), "stir")) {}

cl_program Pipeline::build_case(const std::string& name, const std::string& options) const {
  return build(load("cases/" + name + ".cl"), "-I " + own_folder() + "/cases " + options + (fixed ? " -DFIXED" : ""));
}

void Pipeline::stir(int launches) const {
  for (int round = 0; round < launches; ++round)
    launch(with_arguments(stir_, data, static_cast<cl_uint>(round)), items, group);
}

bool add_case(const char* name, void (*step)(Pipeline&)) { return cases().emplace(name, step).second; }

}  // namespace sample

int main(int count, char** arguments) {
  using namespace sample;
  const auto found = cases().find(count > 1 ? arguments[1] : "");
  if (found == cases().end()) {
    std::fputs("usage: fault_case NAME [fixed], where NAME is one of:\n", stderr);
    for (const auto& [name, step] : cases()) std::fprintf(stderr, "  %s\n", name.c_str());
    return 2;
  }
  Pipeline host(count > 2);
  host.stir(29);
  found->second(host);
  host.stir(30);
  std::printf("%08x\n", digest(host.read(host.data, items)));
}
