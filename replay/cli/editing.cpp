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

EditedTrace ExaminedEdits::applied_to(std::unique_ptr<OpenTrace> trace, Remarks& remarks) const {
  Edits all = edits();
  all.flags = {anchored(flags), joined(drop_flags, " ")};
  all.stop_at = stop_at;
  EditedTrace versions(std::move(trace), all, remarks);
  if (!versions.changes().empty())
    remarks.add(
        formatted("this is about the trace with {}; a replay with the same edits and --save keeps that as a trace for "
                  "other commands",
                  versions.changes()));
  return versions;
}

}  // namespace clr
