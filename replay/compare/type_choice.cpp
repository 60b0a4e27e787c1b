#include "replay/compare/type_choice.hpp"

#include "replay/source/libclang.hpp"
#include "replay/source/pixels.hpp"
#include "replay/source/signatures.hpp"
#include "replay/state/describe.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

std::string argument_name(const Typing& typing) {
  const bool named = typing.kernel && typing.argument < typing.kernel->parameters.size();
  return named ? typing.kernel->parameters[typing.argument].name : "";
}

bool names_memory(const std::string& subject, const MemoryInfo& memory, const Typing& typing) {
  if (subject.empty() || subject == std::to_string(memory.id) || subject == std::to_string(memory.root)) return true;
  return typing.kernel && names_parameter(subject, typing.kernel->name, typing.argument, argument_name(typing));
}

TypeOverride TypeOverride::parse(const std::string& text) {
  const size_t equals = text.find('=');
  const std::string name = equals == std::string::npos ? text : text.substr(equals + 1);
  const std::optional<ValueType> type = name == "bytes" ? ValueType::bytes() : built_in_type(name);
  if (!type)
    throw Error(formatted("--type {}: \"{}\" is not a built-in OpenCL type such as float, uint or half4, nor \"bytes\"",
                          text, name));
  return {equals == std::string::npos ? "" : text.substr(0, equals), *type};
}

const ValueType* TypeChoice::overridden(const MemoryInfo& memory, const Typing& typing) {
  const ValueType* chosen = nullptr;
  for (size_t index = 0; index < overrides_.size(); ++index) {
    if (!names_memory(overrides_[index].subject, memory, typing)) continue;
    used_[index] = true;
    if (chosen == nullptr || !overrides_[index].subject.empty()) chosen = &overrides_[index].type;
  }
  return chosen;
}

const ValueType& TypeChoice::type_of(const MemoryInfo& memory, const Typing& typing) {
  return **given_.insert(&find_type(memory, typing)).first;
}

std::vector<std::string> TypeChoice::idle_bounds(const Tolerance& tolerance) const {
  bool floats = false;
  bool integers = false;
  bool pixels = false;
  for (const ValueType* type : given_) {
    for (const Component& each : type->components) {
      const bool is_integer = each.scalar.is_integer() && each.scalar.packing == 0;
      (each.scalar.kind == ScalarKind::floating ? floats : is_integer ? integers : pixels) = true;
    }
  }
  std::vector<std::string> lines;
  for (const auto& [name, is_idle] : {std::pair{"--ulp", tolerance.ulp && !pixels},
                                      {"--rel", tolerance.relative.has_value()},
                                      {"--abs", tolerance.absolute.has_value()}}) {
    if (is_idle && !floats && !given_.empty())
      lines.push_back(
          formatted("{} applied to nothing, since no float was compared; --int-abs is for integers, and --type names "
                    "another type",
                    name));
  }
  if (tolerance.integer && floats && !integers && !pixels)
    lines.emplace_back("--int-abs applied to nothing, since no integer was compared; --abs is for floats");
  return lines;
}

const ValueType& TypeChoice::find_type(const MemoryInfo& memory, const Typing& typing) {
  if (const ValueType* chosen = overridden(memory, typing)) return *chosen;
  if (const ImageFormat& format = typing.format; typing.pixel_size != 0)
    return pixels_.try_emplace({format.order, format.type}, defined_pixel_type(format, typing.pixel_size))
        .first->second;
  if (!typing.kernel) return bytes_;
  if (const ValueType* type = kernel_types_.pointee(typing.kernel, typing.argument)) return *type;
  unknown_[formatted("{} of kernel {}", describe_argument(*typing.kernel, typing.argument), typing.kernel->name)] =
      memory.label();
  return bytes_;
}

std::vector<std::string> TypeChoice::warnings() const {
  std::vector<std::string> lines;
  for (const auto& [argument, memory] : unknown_)
    lines.push_back(formatted("the type of {} is not known{}, so {} is compared as bytes; --type can name it", argument,
                              libclang() == nullptr ? " without libclang" : "", memory));
  for (size_t index = 0; index < overrides_.size(); ++index) {
    if (used_[index] || overrides_[index].subject.empty()) continue;
    lines.push_back(formatted("--type {} names no buffer or argument that is read back", overrides_[index].subject));
  }
  return lines;
}

}  // namespace clr
