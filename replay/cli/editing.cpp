#include "replay/cli/editing.hpp"

#include <filesystem>

#include "replay/sandbox/settings.hpp"
#include "trace/build_options.hpp"
#include "trace/text.hpp"

namespace clr {

void declare_edits(Options& options, Edits& edits) {
  options.text("--source", "DIR", edits.source,
               "Use the sources and options in this folder, which \"clreplay extract\" wrote, as you have edited them");
  options.texts("--set-arg", "KERNEL.ARG=VALUE", edits.arguments,
                "Give a kernel's argument another value; ARG is its name or its number from 0");
}

std::string anchored(const std::vector<std::string>& flags) {
  std::vector<BuildOption> options = parse_build_options(joined(flags, " "));
  for (BuildOption& option : options) {
    if (option.flag == "-I" && !option.value.empty() && !unquoted(option.value).starts_with('/')) {
      option.value = (std::filesystem::current_path() / "").string() + option.value;
    }
    if (option.flag == "-I" || option.flag == "-include") open_to_sandbox(unquoted(option.value));
  }
  return options_text(options);
}

}  // namespace clr
