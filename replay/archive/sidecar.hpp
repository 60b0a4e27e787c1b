#pragma once

// The TOML file beside a trace that says how to check it. docs/archive.md describes its keys.

#include "replay/verdict/verdict.hpp"

namespace clr {

/// Where a trace is expected to go wrong. An empty or absent field fits anything.
struct KnownFailure {
  std::string driver;   ///< Part of the platform's name or vendor.
  std::string version;  ///< The start of the driver's version, in whole components.
  std::string device;   ///< Part of the device's name.
  std::optional<std::string> flags;
  std::string verdict;
  std::string reason;
  /// The most that may differ in all read-backs, and by how much.
  std::optional<double> values;
  std::optional<double> largest_error;
  CLR_FIELDS(driver, version, device, flags, verdict, reason, values, largest_error)

  bool covers(const Device& on, const std::string& flag_set) const;
};

struct Sidecar {
  std::string description;
  Tolerance tolerance;
  std::vector<std::string> types;  ///< As --type takes them.
  std::optional<double> timeout;
  /// Each is checked by itself. The empty one is the trace as it was recorded.
  std::vector<std::string> flag_sets{""};
  std::vector<KnownFailure> known_failures;
  CLR_FIELDS(description, tolerance, types, timeout, flag_sets, known_failures)
};

inline constexpr std::string_view sidecar_extension = ".toml";

/// The one that is there, whatever the letter case of its extension, or else the usual name.
std::string sidecar_path(const std::string& trace);
/// The defaults if the trace has none. Throws Error, which names the line.
Sidecar read_sidecar(const std::string& trace);
Sidecar parse_sidecar(const std::string& text, const std::string& path);
std::string sidecar_text(const Sidecar& sidecar);

}  // namespace clr
