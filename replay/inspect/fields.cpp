#include "replay/inspect/fields.hpp"

#include "replay/source/signatures.hpp"
#include "trace/image.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Form = Field::Form;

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
void describe_field(Field& field, const Value& value) {
  if constexpr (std::is_integral_v<Value>) {
    field.form = std::is_same_v<Value, bool> ? Form::truth
                 : std::is_signed_v<Value>   ? Form::signed_number
                                             : Form::number;
    field.number = static_cast<uint64_t>(value);
  } else if constexpr (std::is_enum_v<Value> || std::is_same_v<Value, ImageFormat>) {
    field.form = Form::word;
    field.text = word_for(value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    field.form = Form::text;
    field.text = value;
  } else if constexpr (std::is_same_v<Value, Bytes>) {
    field.form = Form::bytes;
    field.text = hex_digits(value);
  } else if constexpr (std::is_same_v<Value, Blob>) {
    field.form = Form::data;
    field.number = value.size;
  } else if constexpr (requires { value.fields(); }) {
    field.form = Form::group;
    field.items.resize(std::tuple_size_v<decltype(value.fields())>);
    std::string_view names = Value::field_names;
    for (Field& item : field.items) item.name = take_field_name(names);
    Field* next = field.items.data();
    std::apply([&](const auto&... members) { (describe_field(*next++, members), ...); }, value.fields());
  } else {
    field.form = Form::list;
    field.items.resize(value.size(), {field.name});
    for (size_t index = 0; index < value.size(); ++index) describe_field(field.items[index], value[index]);
  }
}

}  // namespace

bool Field::is_unset() const {
  return number == 0 && text.empty() && std::ranges::all_of(items, std::mem_fn(&Field::is_unset));
}

bool Field::names_object() const {
  // An Id is a plain integer, so only a field's name tells.
  constexpr std::array<std::string_view, 18> names{"id",     "context",  "device",  "devices",  "queue",  "parent",
                                                   "memory", "memories", "program", "programs", "binary", "kernel",
                                                   "source", "object",   "wait",    "event",    "events", "map"};
  return form == Form::number && std::ranges::find(names, name) != names.end();
}

bool Field::mentions(Id object) const {
  return (number == object && names_object()) ||
         std::ranges::any_of(items, [&](const Field& item) { return item.mentions(object); });
}

Field fields_of(const Command& command) {
  Field field{kind_name(command)};
  std::visit([&](const auto& each) { describe_field(field, each); }, command);
  return field;
}

}  // namespace clr
