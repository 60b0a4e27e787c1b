#include "replay/cli/outputs.hpp"

#include <filesystem>
#include <set>

#include "replay/os/scratch.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {

Options::Text html_option(Options& options) {
  return options.text("--html", "FILE",
                      "Also write the report as one page, with the source and pictures of the values");
}

void require_writable_outputs(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) refuse_to_overwrite(input, output);
    const PendingFile writable(output);
    if (!taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(output))).second)
      throw Error(formatted("{} is named for two outputs; give each its own file", output));
  }
}

void write_output(const std::string& path, const std::string& content) {
  PendingFile output(path);
  output.create().write_at(0, bytes_of(content));
  give_usual_permissions(output.draft_path());
  output.commit();
}

}  // namespace clr
