#include "replay/sandbox/settings.hpp"

#include <filesystem>
#include <mutex>
#include <set>

#include "replay/os/process.hpp"
#include "replay/sandbox/confined/landlock.hpp"
#include "replay/text/terminal.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool sandbox_is_on = true;
Grants named_on_command_line;

}  // namespace

void switch_sandbox_off() { sandbox_is_on = false; }
bool is_sandboxed() { return sandbox_is_on; }

std::string why_no_sandbox() {
  if (!sandbox_is_on) return {};
  static const std::string files = why_no_landlock();
  static const std::string reason = files.empty() ? why_no_call_filter() : files;
  return reason;
}

void announce_missing_sandbox() { announce_missing_sandbox("this system", why_no_sandbox()); }

void announce_missing_sandbox(const std::string& machine, const std::string& reason) {
  static std::mutex mutex;
  static std::set<std::string> announced;
  const std::lock_guard lock(mutex);
  if (reason.empty() || !announced.insert(machine).second) return;
  print_warnings(
      {formatted("{} cannot confine a trace's code, since {}; replay only traces that you trust", machine, reason)});
}

bool is_named_on_command_line(const std::string& path) {
  return std::ranges::count(named_on_command_line, path, &Grant::path) > 0;
}

void open_to_sandbox(const std::string& path) { named_on_command_line.push_back({Right::read, path}); }

Grants users_grants() {
  Grants grants = named_on_command_line;
  for (const auto& [variable, right] :
       {std::pair(sandbox_read_variable, Right::read), {sandbox_write_variable, Right::write}}) {
    for (const std::string& path : split(environment_variable(variable), os::list_separator)) {
      std::error_code error;
      const std::filesystem::path real = std::filesystem::canonical(path, error);
      if (error) throw Error(formatted("{} names {}: {}", variable, path, error.message()));
      grants.push_back(
          {is_character_file(real, error) && right == Right::write ? Right::device : right, real.generic_string()});
    }
  }
  return grants;
}

}  // namespace clr
