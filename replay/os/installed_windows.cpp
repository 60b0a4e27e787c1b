#include <array>

#include "replay/os/installed.hpp"
#include "trace/os/api_windows.hpp"
#include "trace/os/path.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

/// In the folder that its installer makes, or else on the path.
std::string find_installed(const char* folder, const char* name) {
  const auto path = path_of(environment_variable("ProgramFiles")) / folder / name;
  std::error_code absent;
  return path.is_absolute() && exists(path, absent) ? path_text(path) : find_program(name);
}

}  // namespace

// The loader finds its drivers through the registry and the display adapters, and cannot be kept to one of them.
std::vector<std::string> driver_places() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  std::vector<std::string> places = split(environment_variable("OCL_ICD_FILENAMES"), list_separator);
  std::error_code absent;
  if (const auto loader = std::filesystem::path(folder) / "OpenCL.dll"; exists(loader, absent))
    places.push_back(path_text(loader));
  return places;
}

std::optional<std::string> find_oclgrind() {
  const auto launcher = path_of(find_installed("Oclgrind/bin", "oclgrind.exe"));
  const auto library = launcher.parent_path().parent_path() / "lib/oclgrind-rt-icd.dll";
  std::error_code absent;
  return !launcher.empty() && exists(library, absent) ? std::optional(path_text(library)) : std::nullopt;
}

std::vector<std::string> why_no_real_device(bool has_drivers) {
  return {has_drivers ? "OpenCL.dll is there, but no driver that it knows shows a device."
                      : "The system's folder has no OpenCL.dll, which comes with a graphics driver.",
          "Intel's CPU runtime for OpenCL adds a device for the CPU; a GPU needs its vendor's driver.",
          "A driver that is not registered can be named by its path: --device LIBRARY.dll."};
}

std::vector<LibclangName> libclang_names() {
  const std::string path = find_installed("LLVM/bin", "libclang.dll");
  return path.empty() ? std::vector<LibclangName>() : std::vector<LibclangName>{{path}};
}

std::string find_c_preprocessor() {
  const std::string clang = find_installed("LLVM/bin", "clang.exe");
  return clang.empty() ? find_program("cpp") : clang;
}

std::string package_of(Software software) {
  return std::array{"Intel's CPU runtime for OpenCL", "Oclgrind", "LLVM", "LLVM"}.at(static_cast<size_t>(software));
}

std::string source_of(Software software) {
  if (software == Software::oclgrind) return "Oclgrind's release, unpacked as Program Files\\Oclgrind";
  return software == Software::cpu_driver ? package_of(software) : "LLVM's installer";
}

std::string place_for_recording() { return scratch_place_with_room(); }

void add_recorder(Launching& application, const std::string& via, const ScratchFolder&) {
  const std::string recorder = narrow(long_path(installed_path("lib/clrecord.dll")));
  if (const std::string others = environment_variable("OPENCL_LAYERS"); via != "preload")
    application.environment["OPENCL_LAYERS"] = others.empty() ? recorder : others + list_separator + recorder;
  if (via != "layer") application.environment[contract::injected_variable] = application.injected = recorder;
}

void remove_recorder(Environment& environment) {
  std::vector<std::string> layers = split(environment_variable("OPENCL_LAYERS"), list_separator);
  std::erase_if(layers, [](const std::string& each) {
    return lower_case(path_text(path_of(each).filename())) == "clrecord.dll";
  });
  environment["OPENCL_LAYERS"] = layers.empty() ? std::nullopt : std::optional(joined(layers, ";"));
}

}  // namespace clr::os
