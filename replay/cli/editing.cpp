#include "replay/cli/editing.hpp"

#include <filesystem>

#include "replay/sandbox/settings.hpp"
#include "trace/build_options.hpp"
#include "trace/text.hpp"

namespace clr {

std::string anchored(const std::vector<std::string>& flags) {
  std::vector<BuildOption> options = parse_build_options(joined(flags, " "));
  for (BuildOption& option : options) {
    if (option.flag == "-I" && !option.value.empty() &&
        !std::filesystem::path(unquoted(option.value)).has_root_directory())
      option.value = (std::filesystem::current_path() / "").generic_string() + option.value;
    if (option.flag == "-I" || option.flag == "-include") open_to_sandbox(unquoted(option.value));
  }
  return options_text(options);
}

}  // namespace clr
