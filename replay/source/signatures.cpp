#include "replay/source/signatures.hpp"

#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {

const std::vector<DeclaredParameter>& Signatures::of(const KernelInfo& kernel) {
  const auto [entry, is_new] = known_.try_emplace({kernel.program, kernel.name});
  std::vector<DeclaredParameter>& parameters = entry->second;
  if (!is_new) return parameters;
  if (kernel.parameters.empty()) return parameters = types_.declared(kernel);
  std::optional<std::vector<DeclaredParameter>> from_source;
  for (const Parameter& told : kernel.parameters) {
    DeclaredParameter parameter{told.name, told.type, told.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL};
    parameter.is_constant = told.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    parameter.is_restrict = (told.qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0;
    if (!parameter.is_local && !takes_object(told) && !contains(told.type, "*")) {
      parameter.value = built_in_type(told.type);
      if (!parameter.value && !from_source) from_source = types_.declared(kernel);
      if (!parameter.value && from_source->size() == kernel.parameters.size())
        parameter.value = (*from_source)[parameters.size()].value;
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

const DeclaredParameter& Signatures::parameter(const KernelInfo& kernel, uint32_t index) {
  static const DeclaredParameter unknown;
  const std::vector<DeclaredParameter>& parameters = of(kernel);
  return index < parameters.size() ? parameters[index] : unknown;
}

bool passes_value(const SetArg& argument, const DeclaredParameter& parameter) {
  if (argument.kind == ArgKind::value) return !parameter.type.ends_with('*');
  return argument.kind == ArgKind::object && !argument.value.empty() && parameter.value;
}

bool names_parameter(std::string_view text, const std::string& kernel, uint32_t index, const std::string& name) {
  return (!name.empty() && (text == name || text == kernel + "." + name)) || text == formatted("{}.{}", kernel, index);
}

std::string element_text(const ValueType& type, const uint8_t* bytes, size_t most_components) {
  const Component& first = type.components.front();
  if (first.path.empty()) return first.scalar.text(bytes + first.offset);
  const bool is_vector = first.in_vector && first.path.find_last_of(".[") == 0;
  std::vector<std::string> parts;
  for (const Component& component : type.components) {
    if (parts.size() == most_components) {
      parts.emplace_back("...");
      break;
    }
    const std::string value = component.scalar.text(bytes + component.offset);
    parts.push_back(is_vector ? value : component.path.substr(component.path.starts_with('.') ? 1 : 0) + "=" + value);
  }
  return is_vector ? "(" + joined(parts, ", ") + ")" : "{" + joined(parts, ", ") + "}";
}

std::string hex_digits(ByteSpan bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

}  // namespace clr
