#include "replay/page/sections.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

std::string float_features(uint64_t config) {
  std::vector<std::string> features;
  if ((config & CL_FP_DENORM) != 0) features.emplace_back("denormals");
  if ((config & CL_FP_INF_NAN) != 0) features.emplace_back("infinity and NaN");
  if ((config & CL_FP_FMA) != 0) features.emplace_back("FMA");
  if ((config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) features.emplace_back("correctly rounded divide and sqrt");
  return joined(features, ", ");
}

std::vector<std::pair<std::string, std::string>> device_facts(const DeviceColumn& column, const DeviceColumn& other) {
  const Device device = column.device.value_or(Device());
  const auto number = [&](uint32_t name) { return column.device ? std::to_string(limit_of(device, name)) : ""; };
  const auto size = [&](uint32_t name) { return column.device ? byte_size(limit_of(device, name)) : ""; };
  std::vector<std::string> variables;
  for (const Variable& variable : column.origin.environment) variables.push_back(variable.name + "=" + variable.value);
  std::vector<std::string> own = split(device.extensions, ' ');
  std::erase_if(own, [&](const std::string& name) { return other.device && has_extension(*other.device, name); });
  return {{"device", column.device ? device.name : "not known"},
          {"vendor", device.vendor},
          {"driver", device.driver_version},
          {"version", device.version},
          {"language", device.language_version},
          {"platform", device.platform},
          {"platform version", device.platform_version},
          {"system", column.origin.system},
          {"environment", joined(variables, " ")},
          {"compute units", number(CL_DEVICE_MAX_COMPUTE_UNITS)},
          {"largest work-group", number(CL_DEVICE_MAX_WORK_GROUP_SIZE)},
          {"global memory", size(CL_DEVICE_GLOBAL_MEM_SIZE)},
          {"local memory", size(CL_DEVICE_LOCAL_MEM_SIZE)},
          {"address bits", number(CL_DEVICE_ADDRESS_BITS)},
          {"single precision", float_features(limit_of(device, CL_DEVICE_SINGLE_FP_CONFIG))},
          {"extensions of its own", joined(own, " ")}};
}

}  // namespace

Markup devices_markup(const DeviceColumn& first, const DeviceColumn& second) {
  constexpr size_t longest_list = 8000;
  const auto left = device_facts(first, second);
  const auto right = device_facts(second, first);
  Markup rows;
  for (size_t index = 0; index < left.size(); ++index) {
    const auto& [name, value] = left[index];
    const std::string& other = right[index].second;
    if (value.empty() && other.empty()) continue;
    rows += value == other ? markup("<tr><th>{}</th><td>{}</td><td class=\"note\">the same</td></tr>\n", name, value)
                           : markup("<tr><th>{}</th><td>{}</td><td>{}</td></tr>\n", name, escaped(value, longest_list),
                                    escaped(other, longest_list));
  }
  Markup result = markup("<table class=\"devices\"><tr><th></th><th>{}</th><th>{}</th></tr>\n{}</table>\n",
                         first.heading, second.heading, rows);
  if (!first.device || !second.device) return result;
  std::vector<std::string> shared = split(first.device->extensions, ' ');
  std::erase_if(shared, [&](const std::string& name) { return !has_extension(*second.device, name); });
  return result + markup("<details><summary>{} that both have</summary><p>{}</p></details>\n",
                         counted(shared.size(), "extension"), escaped(joined(shared, " "), longest_list));
}

}  // namespace clr
