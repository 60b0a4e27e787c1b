#pragma once

// Where this system keeps the software that clreplay uses, and where a user gets it.

#include <optional>

#include "replay/os/process.hpp"
#include "replay/os/scratch.hpp"

namespace clr::os {

/// Libraries, .icd files and folders of them, in the order of the ICD loader.
std::vector<std::string> driver_places();
/// Its driver, which is not registered.
std::optional<std::string> find_oclgrind();
/// Why there may be no real device, as sentences.
std::vector<std::string> why_no_real_device(bool has_drivers);

struct LibclangName {
  std::string name;
  int version = 0;  ///< Zero if the name does not tell.
};
std::vector<LibclangName> libclang_names();
/// Empty if there is none.
std::string find_c_preprocessor();

enum class Software : uint8_t { cpu_driver, oclgrind, libclang, preprocessor };
std::string package_of(Software software);
/// As in "Debian's libclang-dev".
std::string source_of(Software software);

/// A place for the `run` below, from which the system can load a library.
std::string place_for_recording();
/// Gets the recorder into an application and its children, in the way that --via names. Links may be made in `run`.
void add_recorder(Launching& application, const std::string& via, const ScratchFolder& run);
/// Keeps out a recorder that a user has left set up in the shell.
void remove_recorder(Environment& environment);

}  // namespace clr::os
