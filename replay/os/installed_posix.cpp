#include <filesystem>

#include "replay/os/installed.hpp"
#include "trace/error.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

namespace fs = std::filesystem;

/// The loader that a program with no run path of its own would get. Empty if there is none.
std::string default_loader(const char* name) {
  const std::string path = library_path(open_library(name));
  return path.empty() ? "" : std::filesystem::absolute(path).string();
}

bool loads_layers(const std::string& loader) { return contains(read_whole_file(loader).value_or(""), "clInitLayer"); }

/// Lists of libraries have no quoting.
bool can_be_listed(const std::string& path) { return path.find_first_of(" :;$") == std::string::npos; }

/// An installation under an awkward name is reached through a link.
std::string library_folder(const ScratchFolder& run) {
  const std::string folder = std::filesystem::path(installed_path("lib/libclrecord.so")).parent_path();
  if (can_be_listed(folder)) return folder;
  if (!can_be_listed(run.path())) {
    throw Error(
        formatted("the recorder cannot be loaded from {}, whose name has a space, colon, semicolon or dollar sign; "
                  "set TMPDIR to a folder that has none",
                  folder));
  }
  std::filesystem::create_directory_symlink(folder, run.file("lib"));
  return run.file("lib");
}

void extend(Environment& environment, const char* name, const std::string& before, const std::string& after = {}) {
  std::vector<std::string> parts{before, environment_variable(name), after};
  std::erase(parts, "");
  environment[name] = joined(parts, ":");
}

std::optional<std::string> without_recorder(const char* variable) {
  std::string list = environment_variable(variable);
  if (std::string_view(variable) == "LD_PRELOAD") std::ranges::replace(list, ' ', ':');
  std::vector<std::string> libraries = split(list, ':');
  std::erase_if(libraries, [](const std::string& library) {
    return std::filesystem::path(library).filename().string().starts_with("libclrecord.so");
  });
  return libraries.empty() ? std::nullopt : std::optional(joined(libraries, ":"));
}

}  // namespace

std::vector<std::string> driver_places() {
  std::string folder = environment_variable("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  std::string chosen = environment_variable("OCL_ICD_VENDORS");
  std::error_code error;
  if (chosen.ends_with(".icd") && !contains(chosen, "/") && fs::exists(fs::path(folder) / chosen, error))
    chosen = fs::path(folder) / chosen;
  std::vector<std::string> places = split(environment_variable("OCL_ICD_FILENAMES"), ':');
  if (!chosen.empty() || fs::is_directory(folder, error)) places.push_back(chosen.empty() ? folder : chosen);
  return places;
}

std::optional<std::string> find_oclgrind() {
  std::error_code absent;
  std::vector<fs::path> prefixes{"/usr", "/usr/local"};
  for (const std::string& folder : split(environment_variable("PATH"), ':')) {
    const fs::path launcher = fs::canonical(fs::path(folder) / "oclgrind", absent);
    if (!absent) prefixes.insert(prefixes.begin(), launcher.parent_path().parent_path());
  }
  for (const fs::path& prefix : prefixes) {
    for (const char* folder : {"lib/oclgrind", "lib", "lib64"}) {
      if (const fs::path library = prefix / folder / "liboclgrind-rt-icd.so"; fs::exists(library, absent))
        return library;
    }
  }
  return std::nullopt;
}

std::vector<std::string> why_no_real_device(bool has_drivers) {
  std::vector<std::string> lines;
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const std::string value = environment_variable(name);
    if (!lines.empty() || value.empty()) continue;
    lines.push_back(
        formatted("{} is set, so drivers are looked for in {} and not in /etc/OpenCL/vendors.", name, value));
  }
  const char* place = lines.empty() ? "in /etc/OpenCL/vendors" : "there";
  lines.push_back(!has_drivers ? formatted("No driver is registered: each does that with an .icd file {}.", place)
                               : "A GPU's driver shows no device if its kernel module is not loaded, or if this "
                                 "user or container may not open the GPU's files in /dev.");
  lines.emplace_back("Debian's pocl-opencl-icd adds a device for the CPU; a GPU needs its vendor's OpenCL driver.");
  lines.emplace_back(
      "A driver that is not registered can be named by its path: --device FILE.icd or --device LIBRARY.");
  return lines;
}

std::string find_c_preprocessor() {
  for (const char* name : {"cpp", "clang", "cc"}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  return {};
}

std::vector<LibclangName> libclang_names() {
  constexpr int oldest_version = 14;
  constexpr int newest_version = 30;
  std::vector<LibclangName> names;
  for (int version = oldest_version; version <= newest_version; ++version)
    names.insert(names.end(),
                 {{formatted("libclang-{}.so.1", version), version}, {formatted("libclang.so.{}", version), version}});
  names.push_back({"libclang.so"});
  return names;
}

std::string package_of(Software software) {
  return std::array{"pocl-opencl-icd", "oclgrind", "libclang-dev", "cpp"}.at(static_cast<size_t>(software));
}

std::string source_of(Software software) { return "Debian's " + package_of(software); }

void remove_recorder(Environment& environment) {
  for (const char* name : {"OPENCL_LAYERS", "LD_PRELOAD"}) environment.emplace(name, without_recorder(name));
}

std::string place_for_recording() {
  for (const std::string& place : std::initializer_list<std::string>{
           scratch_place_with_room(), environment_variable("XDG_RUNTIME_DIR"), "/tmp", "/dev/shm", "/var/tmp"}) {
    if (!why_unwritable(place) && !is_nearly_full(place) && can_be_listed(fs::absolute(place))) return place;
  }
  return scratch_place_with_room();
}

void add_recorder(Launching& application, const std::string& via, const ScratchFolder& run) {
  Environment& environment = application.environment;
  const std::string folder = library_folder(run);
  const std::string layer = folder + "/libclrecord.so";
  // The last layer is the one nearest the application.
  if (via != "preload") extend(environment, "OPENCL_LAYERS", "", layer);
  if (via == "layer") return;

  // Preloading catches a program that links a loader without layers. One that opens such a loader by name has to be
  // given a stand-in instead, which is the greater intrusion, and so is kept for where it is needed.
  std::string preload = layer;
  const std::string loader = default_loader("libOpenCL.so.1");
  if (via == "preload" || !loads_layers(loader)) {
    const std::string stand_in_folder = folder + "/clreplay/loader";
    preload += ":" + stand_in_folder + "/libOpenCL.so.1";
    // The bare name may be absent, or lead to another loader that takes the layer by itself.
    const std::string bare = default_loader("libOpenCL.so");
    if (!bare.empty() && (via == "preload" || !loads_layers(bare)))
      extend(environment, "LD_LIBRARY_PATH", stand_in_folder);
    if (!loader.empty() && environment_variable(contract::loader_variable).empty())
      environment[contract::loader_variable] = loader;
  }
  extend(environment, "LD_PRELOAD", "", preload);
  // An application built with AddressSanitizer otherwise refuses to start behind a preloaded library.
  extend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace clr::os
