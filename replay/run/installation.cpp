#include "replay/run/installation.hpp"

#include "replay/source/libclang.hpp"
#include "trace/text.hpp"

namespace clr {

Installation inspect_devices() {
  Catalog catalog;
  Installation found{catalog.all(), catalog.problems()};
  if (std::ranges::all_of(found.targets, &Target::is_simulator))
    found.explanation = os::why_no_real_device(!found.problems.empty());
  return found;
}

Installation inspect_installation() {
  Installation found = inspect_devices();
  found.parts = {
      {"Oclgrind", std::ranges::any_of(found.targets, &Target::is_simulator), os::Software::oclgrind,
       "diagnose has no second opinion on a kernel's faults and does not see signed overflow, and reduce is slower"},
      {"libclang", libclang() != nullptr, os::Software::libclang,
       "kernels cannot check themselves for sanitize and diagnose, structs and typedefs are compared as bytes, with no "
       "tolerance, reduce leaves the source as it is, and scrub cannot rename"},
      {"a C preprocessor", !os::find_c_preprocessor().empty(), os::Software::preprocessor,
       "kernels cannot check themselves for sanitize and diagnose, and reduce cannot expand macros and included "
       "files"}};
  return found;
}

}  // namespace clr
