#include "replay/run/remote/address.hpp"

#include "replay/os/console.hpp"
#include "replay/os/this_process.hpp"
#include "replay/run/remote/server.hpp"
#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"

namespace clr::remote {

std::optional<Address> Address::parse(const std::string& name) {
  constexpr std::string_view scheme = "ssh://";
  if (!lower_case(name).starts_with(scheme)) return std::nullopt;
  const size_t slash = std::min(name.find('/', scheme.size()), name.size());
  const std::string authority = name.substr(scheme.size(), slash - scheme.size());
  const size_t host_start = authority.rfind('@') + 1;
  std::string host = authority.substr(host_start);
  Address address{std::string(scheme) + authority, "", "", name.substr(std::min(slash + 1, name.size()))};
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    address.port = host.substr(colon + 1);
    host.resize(colon);
    const auto port = whole_number(address.port);
    if (!port || *port == 0 || *port > UINT16_MAX)
      throw Error(
          formatted("{}: \"{}\" is not a port; the form is ssh://[USER@]HOST[:PORT]/DEVICE", name, address.port));
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  address.login = authority.substr(0, host_start) + host;
  // ssh would take a word that starts with a dash for an option.
  if (host.empty() || address.login.starts_with('-'))
    throw Error(formatted("{} names no host; the form is ssh://[USER@]HOST[:PORT]/DEVICE", name));
  return address;
}

std::vector<std::string> Address::command() const {
  const std::string program = environment_variable("CLREPLAY_REMOTE_PROGRAM");
  std::vector<std::string> words{login, formatted("{} {}", program.empty() ? "clreplay" : program, serve_option)};
  if (!port.empty()) words.insert(words.begin(), {"-p", port});
  if (const std::string ssh = environment_variable("CLREPLAY_SSH"); !ssh.empty()) return os::shell_command(ssh, words);
  words.insert(words.begin(), "ssh");
  return words;
}

}  // namespace clr::remote
