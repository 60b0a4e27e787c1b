#include "replay/run/installation.hpp"

#include "replay/source/libclang.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::vector<std::string> why_no_real_device(bool some_driver_is_empty) {
  std::vector<std::string> lines;
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const std::string value = environment_variable(name);
    if (!lines.empty() || value.empty()) continue;
    lines.push_back(
        formatted("{} is set, so drivers are looked for in {} and not in /etc/OpenCL/vendors.", name, value));
  }
  if (some_driver_is_empty) {
    lines.emplace_back(
        "A GPU's driver shows no device if its kernel module is not loaded, or if this user or container "
        "may not open the GPU's files in /dev.");
  } else {
    lines.push_back(formatted("No driver is registered: each does that with an .icd file {}.",
                              lines.empty() ? "in /etc/OpenCL/vendors" : "there"));
  }
  lines.emplace_back("Debian's pocl-opencl-icd adds a device for the CPU; a GPU needs its vendor's OpenCL driver.");
  lines.emplace_back(
      "A driver that is not registered can be named by its path: --device FILE.icd or --device LIBRARY.");
  return lines;
}

}  // namespace

std::string find_c_preprocessor() {
  for (const char* name : {"cpp", "clang", "cc"}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  return {};
}

Installation inspect_installation() {
  Catalog catalog;
  Installation found{catalog.all(), catalog.problems()};
  const auto simulators =
      static_cast<size_t>(std::ranges::count_if(found.targets, [](const Target& each) { return each.is_simulator(); }));
  if (simulators == found.targets.size()) found.explanation = why_no_real_device(!found.problems.empty());
  found.parts = {
      {"Oclgrind", simulators > 0, "oclgrind",
       "diagnose cannot point to the line of a race, an access out of bounds or an uninitialised value, and reduce "
       "cannot rule those out"},
      {"libclang", libclang() != nullptr, "libclang-dev",
       "structs and typedefs are compared as bytes, with no tolerance, reduce leaves the source as it is, and scrub "
       "cannot rename"},
      {"a C preprocessor", !find_c_preprocessor().empty(), "cpp",
       "reduce cannot expand a kernel's macros and included files"}};
  return found;
}

}  // namespace clr
