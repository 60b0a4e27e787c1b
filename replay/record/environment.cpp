#include "replay/record/environment.hpp"

#include <filesystem>

#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The loader that a program with no run path of its own would get. Empty if there is none.
std::string default_loader(const char* name) {
  const std::string path = os::library_path(os::open_library(name));
  return path.empty() ? "" : std::filesystem::absolute(path).string();
}

bool loads_layers(const std::string& loader) { return contains(read_whole_file(loader).value_or(""), "clInitLayer"); }

/// Lists of libraries have no quoting, so an installation under an awkward name is reached through a link.
std::string library_folder(const ScratchFolder& run) {
  const std::string folder = std::filesystem::path(installed_path("lib/libclrecord.so")).parent_path();
  if (folder.find_first_of(" :;$") == std::string::npos) return folder;
  std::filesystem::create_directory_symlink(folder, run.file("lib"));
  return run.file("lib");
}

void extend(Environment& environment, const char* name, const std::string& before, const std::string& after = {}) {
  std::vector<std::string> parts{before, environment_variable(name), after};
  std::erase(parts, "");
  environment[name] = joined(parts, ":");
}

}  // namespace

Environment recording_environment(const Recording& recording, const ScratchFolder& run) {
  Environment environment{{contract::file_variable, recording.file}, {contract::run_variable, run.path()}};
  if (recording.sync) environment[contract::sync_variable] = "1";
  if (recording.every_launch) environment[contract::every_launch_variable] = "1";
  if (recording.prefer_source) {
    environment[contract::prefer_source_variable] = "1";
    std::filesystem::create_directory(run.file("cache"));
    environment["XDG_CACHE_HOME"] = run.file("cache");
  }
  const std::string folder = library_folder(run);
  const std::string layer = folder + "/libclrecord.so";
  // The last layer is the one nearest the application.
  if (recording.via != "preload") extend(environment, "OPENCL_LAYERS", "", layer);
  if (recording.via == "layer") return environment;

  // Preloading catches a program that links a loader without layers. One that opens such a loader by name has to be
  // given a stand-in instead, which is the greater intrusion, and so is kept for where it is needed.
  std::string preload = layer;
  const std::string loader = default_loader("libOpenCL.so.1");
  if (recording.via == "preload" || !loads_layers(loader)) {
    const std::string stand_in_folder = folder + "/clreplay/loader";
    preload += ":" + stand_in_folder + "/libOpenCL.so.1";
    // The bare name may be absent, or lead to another loader that takes the layer by itself.
    const std::string bare = default_loader("libOpenCL.so");
    if (!bare.empty() && (recording.via == "preload" || !loads_layers(bare)))
      extend(environment, "LD_LIBRARY_PATH", stand_in_folder);
    if (!loader.empty() && environment_variable(contract::loader_variable).empty())
      environment[contract::loader_variable] = loader;
  }
  extend(environment, "LD_PRELOAD", "", preload);
  // An application built with AddressSanitizer otherwise refuses to start behind a preloaded library.
  extend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return environment;
}

}  // namespace clr
