#include <nlohmann/json.hpp>

#include "replay/inspect/listing_text.hpp"
#include "replay/text/json.hpp"

namespace clr {
namespace {

Json field_json(const Field& field) {
  using enum Field::Form;
  if (field.form == number) return field.number;
  if (field.form == signed_number) return static_cast<int64_t>(field.number);
  if (field.form == truth) return field.number != 0;
  if (field.form == data) return {{"bytes", field.number}};
  if (field.form != list && field.form != group) return field.text;
  Json result = field.form == list ? Json::array() : Json::object();
  for (const Field& item : field.items)
    (field.form == list ? result.emplace_back() : result[std::string(item.name)]) = field_json(item);
  return result;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json data_json(const ListedData& data) {
  return {{"bytes", data.size}, {"type", text_or_null(data.type)}, {"first_values", data.first_values}};
}

}  // namespace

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
