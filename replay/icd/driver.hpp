#pragma once

#include "replay/os/process.hpp"
#include "trace/records.hpp"

namespace clr {

/// How to reach a driver of another machine.
struct RemotePlace {
  std::string machine;  ///< ssh://HOST
  std::string device;   ///< The name that its device has there.
  Origin origin;        ///< That machine's system and variables.
  CLR_FIELDS(machine, device, origin)
};

struct Driver {
  std::string library;  ///< As an .icd file names it.
  Environment environment;
  size_t devices = 0;               ///< How many it has shown.
  std::string file;                 ///< Where the library was found.
  std::vector<std::string> loaded;  ///< Every library that its process has once it has started.
  std::string cache;                ///< A folder for its compiled kernels, in place of the usual one.
  RemotePlace remote;
  std::string flaw;                ///< Why its .icd file names no library. `library` is then that file.
  std::vector<Variable> settings;  ///< The part of `environment` that the user has asked for.
  bool has_twin = false;           ///< Another build of it takes part, which only its path tells from it.
  CLR_FIELDS(library, environment, devices, file, loaded, cache, remote, flaw, settings, has_twin)

  bool is_remote() const { return !remote.machine.empty(); }
  /// Its library, and for a remote one its machine.
  std::string location() const { return is_remote() ? remote.machine + "/" + library : library; }

  /// Whether its library is named after that implementation, as libpocl.so is after "pocl". Its folder says nothing.
  bool is_named(std::string_view implementation) const;
};

/// One device, and how to get at it.
struct Target {
  Driver driver;
  size_t index = 0;  ///< Among the driver's devices.
  Device device;
  CLR_FIELDS(driver, index, device)

  bool is_simulator() const { return device.platform == "Oclgrind"; }
};

/// The same device under two builds of one version of a driver.
bool are_twins(const Target& first, const Target& second);

}  // namespace clr
