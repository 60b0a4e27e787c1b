// --set-arg.

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "replay/edit/edits.hpp"
#include "replay/source/signatures.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/numbers.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"
// After opencl.hpp, which sets the version.
#include <CL/cl_half.h>

namespace clr {
namespace {

std::optional<uint64_t> float_bits(const std::string& text, uint32_t size) {
  char* end = nullptr;
  errno = 0;
  // Rounding twice could miss the nearest float.
  const double value = size == 4 ? std::strtof(text.c_str(), &end) : std::strtod(text.c_str(), &end);
  const bool overflows =
      (errno == ERANGE && std::isinf(value)) || (size == 2 && std::isfinite(value) && std::abs(value) >= 65520);
  if (end == text.c_str() || (*end != 0 && lower_case(end) != "f") || overflows) return std::nullopt;
  if (size == 2) return cl_half_from_double(value, CL_HALF_RTE);
  return size == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

std::optional<uint64_t> integer_bits(std::string_view text, const Scalar& scalar) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  text = text.substr(0, text.find_last_not_of("uUlL") + 1);
  uint64_t amount = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), amount, hexadecimal ? 16 : 10);
  const uint64_t all_bits = UINT64_MAX >> (64 - 8 * scalar.size);
  const bool is_signed = scalar.kind == ScalarKind::signed_integer;
  const uint64_t largest_positive = is_signed && !hexadecimal ? all_bits / 2 : all_bits;
  const uint64_t largest = negative ? (is_signed ? all_bits / 2 + 1 : 0) : largest_positive;
  if (problem != std::errc() || end != text.data() + text.size() || amount > largest) return std::nullopt;
  return negative ? 0 - amount : amount;
}

struct ArgumentSetting {
  std::string given;
  std::string subject;
  std::optional<ValueType> type;
  std::vector<std::string> values;

  bool named = false;
  bool launched = false;
  std::string refusal;  ///< Why an argument that it names cannot be set.
  std::set<std::string> changed_kernels;

  [[noreturn]] void fail(const std::string& reason) const { throw Error(formatted("--set-arg {}: {}", given, reason)); }
};

ArgumentSetting parse_setting(const std::string& given) {
  const size_t equals = given.find('=');
  ArgumentSetting setting{given, std::string(trimmed(given.substr(0, equals)))};
  std::string value = equals == std::string::npos ? "" : given.substr(equals + 1);
  if (const size_t colon = value.find(':'); colon != std::string::npos) {
    setting.type = built_in_type(value.substr(0, colon));
    if (!setting.type) setting.fail(formatted("\"{}\" is not a built-in OpenCL type", value.substr(0, colon)));
    value.erase(0, colon + 1);
  }
  std::erase_if(value, [](char letter) { return contains("(){}", {&letter, 1}); });
  for (const std::string& each : split(value, ',')) setting.values.emplace_back(trimmed(each));
  if (setting.subject.empty() || setting.values.empty())
    setting.fail("give KERNEL.ARGUMENT=VALUE, with the argument's name or its number from 0");
  return setting;
}

/// Padding keeps its recorded bytes.
Bytes set_value(const ArgumentSetting& setting, const ValueType& type, Bytes bytes) {
  if (type.size != bytes.size())
    setting.fail(
        formatted("{} takes {}, and the argument has {}", type.name, byte_size(type.size), byte_size(bytes.size())));
  const bool for_every_component = setting.values.size() == 1 && built_in_type(type.name);
  if (setting.values.size() != type.components.size() && !for_every_component)
    setting.fail(formatted("{} takes {}; it was {}", type.name, counted(type.components.size(), "value"),
                           element_text(type, bytes.data())));
  for (size_t index = 0; index < type.components.size(); ++index) {
    const Scalar& scalar = type.components[index].scalar;
    const std::string& text = setting.values[for_every_component ? 0 : index];
    const auto bits = scalar.kind == ScalarKind::floating ? float_bits(text, scalar.size) : integer_bits(text, scalar);
    if (!bits) setting.fail(formatted("\"{}\" is not a value of type {}", text, scalar.name()));
    std::memcpy(&bytes[type.components[index].offset], &*bits, scalar.size);
  }
  return bytes;
}

class ArgumentEdit final : public UserEdit {
 public:
  ArgumentEdit(const TraceFile& trace, const std::vector<std::string>& settings) : signatures_(trace) {
    for (const std::string& text : settings) settings_.push_back(parse_setting(text));
  }

  void apply(Step& step, const Effects& effects) override {
    if (!effects.kernel) return;
    const KernelInfo& kernel = *effects.kernel;
    auto* argument = step.as<SetArg>();
    for (ArgumentSetting& setting : settings_) {
      if (effects.launch != 0) setting.launched |= setting.changed_kernels.contains(kernel.name);
      if (argument == nullptr) continue;
      kernel_names_.insert(kernel.name);
      // Names can cost a parse of the source.
      if (contains(setting.subject, ".") && !setting.subject.starts_with(kernel.name + ".")) continue;
      const DeclaredParameter& parameter = signatures_.parameter(kernel, argument->index);
      known_.emplace(kernel.name, argument->index, parameter.name);
      if (names_parameter(setting.subject, kernel.name, argument->index, parameter.name) &&
          set(setting, *argument, parameter))
        setting.changed_kernels.insert(kernel.name);
    }
  }

  std::vector<std::string> conclude(Remarks& remarks) override {
    std::vector<std::string> changes;
    for (const ArgumentSetting& setting : settings_) {
      if (!setting.named) setting.fail(setting.refusal.empty() ? why_unknown(setting.subject) : setting.refusal);
      const char* why = setting.changed_kernels.empty() ? "that is the recorded value" : "no launch uses it";
      if (setting.launched) changes.push_back(setting.given);
      if (!setting.launched) remarks.add(formatted("--set-arg {} changes nothing: {}", setting.given, why));
    }
    return changes;
  }

 private:
  /// Returns whether that is a change.
  static bool set(ArgumentSetting& setting, SetArg& argument, const DeclaredParameter& parameter) {
    const SetArg recorded = argument;
    if (argument.kind == ArgKind::no_data && parameter.is_local) {
      argument.amount = setting.values.size() == 1 ? whole_number(setting.values[0]).value_or(0) : 0;
      if (argument.amount == 0) setting.fail("the argument is local memory, so give its size in bytes");
    } else if (passes_value(argument, parameter)) {
      const std::optional<ValueType>& type = setting.type ? setting.type : parameter.value;
      if (!type)
        setting.fail(formatted("the type of this argument of {} is not known; name it, as in {}=int:{}",
                               byte_size(argument.value.size()), setting.subject, setting.values[0]));
      argument = {argument.kernel, argument.index, ArgKind::value, 0, 0, set_value(setting, *type, argument.value)};
    } else {
      setting.refusal =
          "that argument is memory or another object; only values and the size of local memory can be set";
      return false;
    }
    setting.named = true;
    return argument.value != recorded.value || (parameter.is_local && argument.amount != recorded.amount);
  }

  std::string why_unknown(const std::string& subject) const {
    const size_t dot = subject.rfind('.');
    const std::string kernel = subject.substr(0, dot);
    if (dot != std::string::npos && !kernel_names_.contains(kernel)) {
      const std::vector<std::string> names(kernel_names_.begin(), kernel_names_.end());
      return formatted("no kernel called \"{}\" is given arguments{}; the replay has {}", kernel,
                       suggestion(kernel, names), names.empty() ? "none" : some_of(names));
    }
    std::vector<std::string> names;
    std::vector<std::string> full_names;
    for (const auto& [owner, index, name] : known_) {
      if (dot != std::string::npos && owner != kernel) continue;
      names.push_back(name.empty() ? std::to_string(index) : name);
      full_names.push_back(owner + "." + names.back());
    }
    return formatted("there is no such argument{}; the replay has {}", suggestion(subject.substr(dot + 1), names),
                     names.empty() ? "none" : some_of(full_names, 30));
  }

  Signatures signatures_;
  std::vector<ArgumentSetting> settings_;
  std::set<std::string> kernel_names_;
  std::set<std::tuple<std::string, uint32_t, std::string>> known_;
};

}  // namespace

std::unique_ptr<UserEdit> edit_arguments(const TraceFile& trace, const std::vector<std::string>& settings) {
  return std::make_unique<ArgumentEdit>(trace, settings);
}

}  // namespace clr
