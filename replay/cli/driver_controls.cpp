#include "replay/cli/driver_controls.hpp"

#include <filesystem>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::vector<Variable> parse_variables(std::string_view option, const std::vector<std::string>& texts) {
  std::vector<Variable> variables;
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw Error(formatted("{} {}: the form is NAME=VALUE", option, text));
    variables.push_back({text.substr(0, equals), text.substr(equals + 1)});
  }
  return variables;
}

}  // namespace

DriverControls::DriverControls(const DriverArguments& arguments, bool has_reference)
    : arguments_(arguments),
      variables_(parse_variables("--env", arguments.variables)),
      reference_variables_(parse_variables("--reference-env", arguments.reference_variables)) {
  if (!has_reference && !reference_variables_.empty())
    throw Error("--reference-env needs --reference, the device that it is for; that may be the same one as --device");
  // A trace's code could change whatever is in it.
  if (std::error_code absent;
      !arguments.dumps.empty() && !std::filesystem::is_empty(arguments.dumps, absent) && !absent)
    throw Error(formatted("--driver-dumps {}: it is not an empty folder; choose a new one", arguments.dumps));
}

Target DriverControls::prepared(Target target, const std::vector<Variable>& variables, const std::string& side) {
  const std::string& dumps = arguments_.dumps;
  if (!dumps.empty() && target.driver.is_remote())
    throw Error(formatted("--driver-dumps needs a device of this machine; to keep those of {}, run clreplay there",
                          target.driver.remote.machine));
  target = with_settings(std::move(target), variables);
  if (variables.empty() && dumps.empty() && !arguments_.log) return target;
  // A kernel from the usual cache was compiled without the variables, and would be neither logged nor dumped.
  if (dumps.empty() && !caches_) caches_.emplace();
  const std::filesystem::path folder = std::filesystem::absolute(dumps.empty() ? caches_->path() : dumps) / side;
  if (std::error_code error; !create_directories(folder, error))
    throw Error(formatted("cannot make the folder {}: {}", folder.string(), error.message()));
  target.driver.cache = canonical(folder).generic_string();
  return target;
}

}  // namespace clr
