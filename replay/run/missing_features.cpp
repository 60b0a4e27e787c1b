#include "replay/run/missing_features.hpp"

#include "replay/run/bench.hpp"
#include "replay/source/language_features.hpp"
#include "replay/source/tokens.hpp"
#include "replay/state/describe.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool has_sub_groups(const Device& device) {
  return has_extension(device, "cl_khr_subgroups") || has_extension(device, "cl_intel_subgroups") ||
         limit_of(device, CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0;
}

std::string lacking_language(const ProgramInfo& program, const OpenTrace& trace, const Device& device) {
  const Device& recorded = *trace.survey.device;
  if (!has_sub_groups(device) && has_sub_groups(recorded) && needs_sub_groups(program, trace.file, device))
    return "sub-groups";
  if (api_version(device) < 200 && is_one_of(language_standard(program.build->options), {"CL2.0", "CL3.0"}))
    return "OpenCL C 2.0 or later";
  std::vector<std::string> missing = split(recorded.extensions, ' ');
  std::erase_if(missing, [&](const std::string& each) { return has_extension(device, each); });
  if (!needs_extensions(program, trace.file, joined(missing, " "), device)) return "";
  for (const std::string& extension : missing) {
    if (needs_extensions(program, trace.file, extension, device)) return extension;
  }
  return "one or more of " + joined(missing, ", ");
}

/// One with which not even an empty kernel builds.
std::string lacking_option(const ProgramInfo& program, const OpenTrace& trace, const Configuration& configuration) {
  ChunkPool pool(trace.file);
  Bench bench({pool, trace.survey.facts.devices}, {configuration.target, {.drop = configuration.flags.drop}});
  const auto builds_with = [&](const std::string& options) {
    const ProgramInfo empty{{.content = Blob::holding(bytes_of("kernel void empty(global int* unused) {}"))},
                            Build{.options = options}};
    return !bench.build(std::make_shared<const ProgramInfo>(empty)).stop;
  };
  std::vector<BuildOption> options = parse_build_options(program.build->options);
  std::erase_if(options, [](const BuildOption& each) { return is_one_of(each.flag, {"-D", "-I", "-include"}); });
  if (options.empty() || builds_with(options_text(options)) || !builds_with("")) return "";
  const auto refused =
      std::ranges::find_if(options, [&](const BuildOption& each) { return !builds_with(each.text()); });
  return refused != options.end() ? "the build option " + refused->text()
                                  : "the build options " + options_text(options);
}

}  // namespace

void refuse_to_run(const Target& target, const std::vector<std::string>& missing) {
  throw MissingFeature(
      formatted("{} cannot run this trace. It lacks:\n  {}", device_label(target.device), joined(missing, "\n  ")));
}

void require_features_of(const ProgramRef& program, const Stop& stop, const OpenTrace& trace,
                         const Configuration& configuration) {
  const Device& device = configuration.target.device;
  if (stop.kind != StopKind::failed || !trace.survey.device || same_driver_and_device(*trace.survey.device, device))
    return;
  for (const ProgramRef& unit : source_units(program)) {
    std::set<std::string> dropped;
    Step build(0, *unit->build);
    change_flags(configuration.flags, dropped)(build);
    ProgramInfo changed = *unit;
    changed.build = *build.as<Build>();
    std::string lacking = lacking_language(changed, trace, device);
    if (lacking.empty()) lacking = lacking_option(*unit, trace, configuration);
    if (lacking.empty()) continue;
    const std::string log = trimmed(stop.log).empty() ? "" : ":\n" + stop.log;
    refuse_to_run(configuration.target,
                  {formatted("{}, first needed by {}{}", lacking, describe_command(trace.file, stop.command), log)});
  }
}

}  // namespace clr
