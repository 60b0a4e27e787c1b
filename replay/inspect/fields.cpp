#include "replay/inspect/listing.hpp"
#include "replay/source/signatures.hpp"
#include "replay/source/tokens.hpp"
#include "trace/image.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Form = ListedField::Form;

template <class Enumeration, class... Names>
std::string enumerator(Enumeration value, Names... names) {
  static_assert(sizeof...(Names) == static_cast<size_t>(Enumeration::count));
  return std::array{names...}.at(static_cast<size_t>(value));
}

std::string word_for(AllocationKind kind) { return enumerator(kind, "svm", "usm-host", "usm-device", "usm-shared"); }
std::string word_for(ProgramForm form) {
  return enumerator(form, "source", "il", "binary", "exported-binary", "built-in");
}
std::string word_for(ArgKind kind) { return enumerator(kind, "value", "no-data", "object", "pointer", "null-pointer"); }
std::string word_for(const ImageFormat& format) { return format_name(format); }

std::string_view take_field_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  return trimmed(name);
}

template <class Value>
ListedField field_of(std::string_view name, const Value& value) {
  if constexpr (std::is_integral_v<Value>) {
    const Form as_number = std::is_signed_v<Value> ? Form::signed_number : Form::number;
    return {name, std::is_same_v<Value, bool> ? Form::truth : as_number, static_cast<uint64_t>(value)};
  } else if constexpr (std::is_enum_v<Value> || std::is_same_v<Value, ImageFormat>) {
    return {.name = name, .form = Form::word, .text = word_for(value)};
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return {.name = name, .form = Form::text, .text = value};
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    return {.name = name, .form = Form::bytes, .text = hex_digits(value)};
  } else if constexpr (std::is_same_v<Value, Blob>) {
    return {name, Form::data, value.size};
  } else if constexpr (requires { value.fields(); }) {
    ListedField group{name, Form::group};
    group.items.reserve(std::tuple_size_v<decltype(value.fields())>);
    std::string_view names = Value::field_names;
    const auto add = [&](const auto& member) { group.items.push_back(field_of(take_field_name(names), member)); };
    std::apply([&](const auto&... members) { (add(members), ...); }, value.fields());
    return group;
  } else {
    ListedField list{name, Form::list};
    for (const auto& item : value) list.items.push_back(field_of(name, item));
    return list;
  }
}

}  // namespace

bool ListedField::is_unset() const {
  return number == 0 && text.empty() && std::ranges::all_of(items, std::mem_fn(&ListedField::is_unset));
}

bool ListedField::names_object() const {
  // An Id is a plain integer, so only a field's name tells.
  return form == Form::number &&
         is_one_of(name, {"id", "context", "device", "devices", "queue", "parent", "memory", "memories", "program",
                          "programs", "binary", "kernel", "source", "object", "wait", "event", "events", "map"});
}

bool ListedField::mentions(Id object) const {
  return (number == object && names_object()) ||
         std::ranges::any_of(items, [&](const ListedField& item) { return item.mentions(object); });
}

ListedField fields_of(const Command& command) {
  return std::visit([&](const auto& each) { return field_of(kind_name(command), each); }, command);
}

}  // namespace clr
