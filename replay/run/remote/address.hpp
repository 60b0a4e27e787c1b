#pragma once

#include <optional>
#include <string>
#include <vector>

namespace clr::remote {

/// ssh://[USER@]HOST[:PORT][/DEVICE]
struct Address {
  std::string machine;  ///< All of it but the device.
  std::string login;    ///< [USER@]HOST
  std::string port;
  std::string device;

  /// Nothing if the name is not of that scheme. Throws Error if it is, but names no machine.
  static std::optional<Address> parse(const std::string& name);
  /// What starts clreplay's far end there.
  std::vector<std::string> command() const;
};

}  // namespace clr::remote
