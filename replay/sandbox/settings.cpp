#include "replay/sandbox/settings.hpp"

#include <filesystem>
#include <mutex>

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

void announce_missing_sandbox() {
  static std::once_flag announced;
  if (!sandbox_is_on) return;
  std::call_once(announced, [] {
    const std::string files = why_no_landlock();
    const std::string reason = files.empty() ? why_no_call_filter() : files;
    if (reason.empty()) return;
    print_warnings(
        {formatted("this system cannot confine a trace's code, since {}; replay only traces that you trust", reason)});
  });
}

void open_to_sandbox(const std::string& path) { named_on_command_line.push_back({Right::read, path}); }

Grants users_grants() {
  Grants grants = named_on_command_line;
  for (const auto& [variable, right] :
       {std::pair(sandbox_read_variable, Right::read), {sandbox_write_variable, Right::write}}) {
    for (const std::string& path : split(environment_variable(variable), ':')) {
      std::error_code error;
      const std::filesystem::path real = std::filesystem::canonical(path, error);
      if (error) throw Error(formatted("{} names {}: {}", variable, path, error.message()));
      grants.push_back({is_character_file(real, error) && right == Right::write ? Right::device : right, real});
    }
  }
  return grants;
}

}  // namespace clr
