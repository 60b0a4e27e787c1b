#include "replay/run/installation.hpp"

#include "replay/source/libclang.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::vector<std::string> why_no_real_device(const std::vector<std::string>& problems) {
  std::vector<std::string> lines;
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const std::string value = environment_variable(name);
    if (!lines.empty() || value.empty()) continue;
    lines.push_back(
        formatted("{} is set, so drivers are looked for in {} and not in /etc/OpenCL/vendors.", name, value));
  }
  const char* place = lines.empty() ? "in /etc/OpenCL/vendors" : "there";
  lines.push_back(problems.empty() ? formatted("No driver is registered: each does that with an .icd file {}.", place)
                                   : "A GPU's driver shows no device if its kernel module is not loaded, or if this "
                                     "user or container may not open the GPU's files in /dev.");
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

Installation inspect_devices() {
  Catalog catalog;
  Installation found{catalog.all(), catalog.problems()};
  if (std::ranges::all_of(found.targets, &Target::is_simulator)) found.explanation = why_no_real_device(found.problems);
  return found;
}

Installation inspect_installation() {
  Installation found = inspect_devices();
  found.parts = {
      {"Oclgrind", std::ranges::any_of(found.targets, &Target::is_simulator), "oclgrind",
       "diagnose has no second opinion on a kernel's faults and does not see signed overflow, and reduce is slower"},
      {"libclang", libclang() != nullptr, "libclang-dev",
       "kernels cannot check themselves for sanitize and diagnose, structs and typedefs are compared as bytes, with no "
       "tolerance, reduce leaves the source as it is, and scrub cannot rename"},
      {"a C preprocessor", !find_c_preprocessor().empty(), "cpp",
       "kernels cannot check themselves for sanitize and diagnose, and reduce cannot expand macros and included "
       "files"}};
  return found;
}

}  // namespace clr
