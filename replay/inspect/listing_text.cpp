#include "replay/inspect/listing_text.hpp"

#include <nlohmann/json.hpp>

#include "replay/source/tokens.hpp"
#include "replay/text/json.hpp"
#include "trace/opencl.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t longest_listed_list = 8;

/// Names for bits from the lowest on; "-" is a bit without one.
std::string bit_names(uint64_t bits, std::string_view names) {
  std::vector<std::string> set;
  uint64_t bit = 1;
  for (const std::string& name : split(names, ' ')) {
    if ((bits & bit) != 0 && name != "-") {
      set.push_back(name);
      bits &= ~bit;
    }
    bit <<= 1;
  }
  if (bits != 0) set.push_back(formatted("{:#x}", bits));
  return joined(set, "|");
}

std::string constant_name(uint64_t value, uint64_t first, std::string_view names) {
  const std::vector<std::string> list = split(names, ' ');
  return value - first < list.size() ? list[value - first] : formatted("{:#x}", value);
}

std::string number_text(const ListedField& field, const ListedCommand& command) {
  const std::string_view name = field.name;
  const uint64_t value = field.number;
  const Step& step = command.step;
  if (name == "flags" && step.as<Map>() != nullptr) return bit_names(value, "READ WRITE WRITE_INVALIDATE_REGION");
  if (name == "flags" && step.as<Migrate>() != nullptr) return bit_names(value, "HOST CONTENT_UNDEFINED");
  if (name == "flags")
    return bit_names(value,
                     "READ_WRITE WRITE_ONLY READ_ONLY USE_HOST_PTR ALLOC_HOST_PTR COPY_HOST_PTR - HOST_WRITE_ONLY "
                     "HOST_READ_ONLY HOST_NO_ACCESS SVM_FINE_GRAIN_BUFFER SVM_ATOMICS KERNEL_READ_AND_WRITE");
  if (name == "properties") return bit_names(value, "OUT_OF_ORDER PROFILING ON_DEVICE ON_DEVICE_DEFAULT");
  if (name == "type") return constant_name(value, CL_MEM_OBJECT_IMAGE2D, "2D 3D 2D_ARRAY 1D 1D_ARRAY 1D_BUFFER");
  if (name == "addressing")
    return constant_name(value, CL_ADDRESS_NONE, "NONE CLAMP_TO_EDGE CLAMP REPEAT MIRRORED_REPEAT");
  if (name == "filter") return constant_name(value, CL_FILTER_NEAREST, "NEAREST LINEAR");
  if (name == "address" || name == "name") return formatted("{:#x}", value);
  if (name == "size" && value >= 1024) return formatted("{} ({})", value, byte_size(value));
  if (is_one_of(name, {"memory", "memories", "parent"})) {
    if (const auto* memory = command.tracker.find<MemoryRef>(value)) return (*memory)->label();
  }
  return std::to_string(value);
}

bool is_coordinates(const ListedField& field) {
  return field.form == ListedField::Form::list && field.items.size() == 3 &&
         is_one_of(field.name, {"extent", "origin", "offset", "global", "local"});
}

/// "640x480" for sizes and "0,16" for places, without the axes that are not in use.
std::string coordinates_text(const ListedField& field, const ListedCommand& command) {
  const bool is_place = field.name == "origin" || field.name == "offset";
  size_t axes = 3;
  while (axes > 1 && field.items[axes - 1].number == (is_place ? 0 : 1)) --axes;
  if (const auto* launch = command.step.as<Launch>()) axes = std::clamp<size_t>(launch->dimensions, 1, 3);
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < axes; ++axis) parts.push_back(std::to_string(field.items[axis].number));
  return joined(parts, is_place ? "," : "x");
}

using FieldNames = std::vector<std::string_view>;
std::string members_text(const ListedField& group, const ListedCommand& command, const FieldNames& left_out = {});

std::string field_text(const ListedField& field, const ListedCommand& command) {
  using enum ListedField::Form;
  if (field.form == number) return number_text(field, command);
  if (field.form == signed_number) return status_name(static_cast<int32_t>(field.number));
  if (field.form == text) return "\"" + field.text + "\"";
  if (field.form == data) return byte_size(field.number);
  if (field.form == group) return "{" + members_text(field, command).erase(0, 1) + "}";
  if (field.form != list) return field.text;
  if (is_coordinates(field)) return coordinates_text(field, command);
  std::vector<std::string> items;
  const size_t shown = std::min(field.items.size(), longest_listed_list);
  for (const ListedField& item : std::span(field.items).first(shown)) items.push_back(field_text(item, command));
  if (shown < field.items.size()) items.push_back(formatted("and {} more", field.items.size() - shown));
  return "[" + joined(items, ", ") + "]";
}

/// " name=value" for each member that is set. The queue and the events, which say least, come last.
std::string members_text(const ListedField& group, const ListedCommand& command, const FieldNames& left_out) {
  std::string text;
  std::string ordering;
  for (const ListedField& member : group.items) {
    const bool says_nothing = member.is_unset() && member.name != "status" && member.name != "begin";
    if (says_nothing || std::ranges::count(left_out, member.name) > 0) continue;
    if (member.name == "on") {
      ordering = members_text(member, command);
    } else if (member.name == "shape") {
      text += members_text(member, command);
    } else if (member.name == "from" || member.name == "to") {
      text += formatted(" {}={}{}", member.name, field_text(member.items[0], command),
                        members_text(member, command, {"memory"}));
    } else if (member.form == ListedField::Form::truth) {
      text += formatted(" {}", member.name);
    } else {
      text += formatted(" {}={}", member.name, field_text(member, command));
    }
  }
  return text + ordering;
}

std::string arguments_text(const ListedCommand& command) {
  std::vector<std::string> parts;
  for (const ListedArgument& argument : command.arguments) {
    const std::string name = argument.name.empty() ? formatted("#{}", argument.index) : argument.name;
    parts.push_back(formatted("{}{}{}={}", argument.type, argument.type.empty() ? "" : " ", name, argument.value));
  }
  return joined(parts, ", ");
}

std::string data_text(std::string_view role, const ListedData& data) {
  std::string text = formatted("  {} {}", role, byte_size(data.size));
  if (data.first_values.empty()) return text;
  return formatted("{}{}: {}{}", text, data.type.empty() ? "" : " of " + data.type, joined(data.first_values, ", "),
                   data.has_more ? " ..." : "");
}

std::string trouble_text(const ListedCommand& command) {
  const Step& step = command.step;
  if (step.failed()) return "  failed: " + status_name(step.outcome->status);
  if (!command.effects.obstacle.empty()) return "  not replayed: " + command.effects.obstacle;
  if ((step.as<Build>() != nullptr || step.as<Link>() != nullptr) && !step.outcome) return "  never returned";
  if ((is_upload(step) && !step.upload) || (is_readback(step) && !step.readback)) return "  its data was not recorded";
  if (step.source_changed) return "  its source was changed too early";
  return step.upload_is_provisional ? "  its data may be stale" : "";
}

struct ListedLine {
  std::string head;
  Tone tone = Tone::plain;
  std::string rest;
};

ListedLine listed_line(const ListedCommand& command) {
  const Step& step = command.step;
  const Effects& effects = command.effects;
  ListedLine line;
  FieldNames said_already;
  if (effects.launch != 0 && effects.kernel) {
    line = {one_line(formatted("{:<15} {}", formatted("launch {}", effects.launch), effects.kernel->name)),
            Tone::strong, "(" + arguments_text(command) + ")"};
    said_already = {"kernel", "dimensions"};
  } else {
    const bool is_wrong = step.as<FailedCall>() != nullptr || step.as<UnsupportedCall>() != nullptr;
    line = {formatted("{:<15}", command.fields.name), is_wrong ? Tone::doubtful : Tone::plain};
    if (const auto* argument = step.as<SetArg>(); argument != nullptr && !command.arguments.empty()) {
      line.rest = formatted(" {}({}) index={}", effects.kernel->name, arguments_text(command), argument->index);
      said_already = {"index", "kind", "object", "amount", "value"};
    }
  }
  line.rest += members_text(command.fields, command, said_already);
  if (command.upload) line.rest += data_text("uploads", *command.upload);
  if (command.readback) line.rest += data_text("reads back", *command.readback);
  line.rest = one_line(line.rest);
  return line;
}

Json field_json(const ListedField& field) {
  using enum ListedField::Form;
  if (field.form == number) return field.number;
  if (field.form == signed_number) return static_cast<int64_t>(field.number);
  if (field.form == truth) return field.number != 0;
  if (field.form == data) return {{"bytes", field.number}};
  if (field.form != list && field.form != group) return field.text;
  Json result = field.form == list ? Json::array() : Json::object();
  for (const ListedField& item : field.items)
    (field.form == list ? result.emplace_back() : result[std::string(item.name)]) = field_json(item);
  return result;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json data_json(const ListedData& data) {
  return {{"bytes", data.size}, {"type", text_or_null(data.type)}, {"first_values", data.first_values}};
}

}  // namespace

void add_as_text(Printer& printer, const ListedCommand& command) {
  const ListedLine line = listed_line(command);
  printer.add(formatted("{:>6}  ", command.step.number), Tone::faint);
  printer.add(line.head, line.tone);
  printer.add(line.rest);
  if (const std::string trouble = trouble_text(command); !trouble.empty()) printer.add(trouble, Tone::bad);
  printer.add("\n");
}

std::string as_plain_text(const ListedCommand& command) {
  const ListedLine line = listed_line(command);
  return line.head + line.rest + trouble_text(command);
}

void add_as_json(Printer& printer, const ListedCommand& command) {
  const Step& step = command.step;
  const Effects& effects = command.effects;
  Json line{{"command", step.number}, {"kind", command.fields.name}};
  if (effects.launch != 0) line["launch"] = effects.launch;
  if (effects.kernel) line["kernel"] = effects.kernel->name;
  if (effects.launch != 0) line["arguments"] = Json::array();
  for (const ListedArgument& argument : command.arguments) {
    Json& entry = line["arguments"].emplace_back();
    entry["index"] = argument.index;
    entry["name"] = text_or_null(argument.name);
    entry["type"] = text_or_null(argument.type);
    entry["value"] = argument.value;
    if (argument.object != 0) entry["object"] = argument.object;
  }
  line["fields"] = field_json(command.fields);
  if (command.upload) line["upload"] = data_json(*command.upload);
  if (command.readback) line["readback"] = data_json(*command.readback);
  if (step.outcome) line["status"] = step.outcome->status;
  if (step.outcome && !step.outcome->log.empty()) line["log"] = step.outcome->log;
  if (!effects.obstacle.empty()) line["not_replayed"] = effects.obstacle;
  printer.add(json_text(line, JsonLayout::line));
}

}  // namespace clr
