#include "layer/recipe.hpp"

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "layer/recorder.hpp"
#include "trace/references.hpp"

namespace clr::layer {
namespace {

/// Calls `visit` on each field that names a program which exists already.
template <class Visit>
void for_each_input(Command& command, const Visit& visit) {
  if (auto* constant = std::get_if<SetSpecConstant>(&command)) visit(constant->program);
  if (auto* link = std::get_if<Link>(&command)) std::ranges::for_each(link->programs, visit);
  if (auto* build = std::get_if<Build>(&command)) {
    visit(build->program);
    for (EmbeddedHeader& header : build->headers) visit(header.program);
  }
}

bool belongs_in_recipe(const Command& command) {
  if (std::ranges::any_of(blobs_of(command), [](const Blob* blob) { return !blob->chunks.empty(); })) return false;
  if (const auto* program = std::get_if<CreateProgram>(&command))
    return program->form == ProgramForm::source || program->form == ProgramForm::il;
  return program_built_by(command) != 0 || std::holds_alternative<SetSpecConstant>(command);
}

}  // namespace

Command with_stored_data(Command command) {
  for (const Blob* blob : blobs_of(command)) *const_cast<Blob*>(blob) = store_for_program(blob->bytes);
  return command;
}

bool is_well_formed(const Recipe& recipe) {
  std::set<Id> made;
  bool knows_inputs = true;
  for (Command command : recipe) {
    if (!belongs_in_recipe(command)) return false;
    for_each_input(command, [&](Id input) { knows_inputs &= input != 0 && made.contains(input); });
    made.insert(object_made(command));
  }
  return knows_inputs && !recipe.empty() && program_built_by(recipe.back()) != 0;
}

Recipe with_new_ids(Recipe recipe, Id context) {
  std::map<Id, Id> renamed;
  const auto make_anew = [&](auto& creation) {
    const Id id = new_id();
    renamed[std::exchange(creation.id, id)] = id;
    creation.context = context;
  };
  for (Command& command : recipe) {
    for_each_input(command, [&](Id& input) { input = renamed[input]; });
    if (auto* creation = std::get_if<CreateProgram>(&command)) make_anew(*creation);
    if (auto* link = std::get_if<Link>(&command)) make_anew(*link);
  }
  return recipe;
}

Id record_export_from(const Recipe& recipe, Id context) {
  const Recipe commands = with_new_ids(recipe, context);
  for (const Command& command : commands) {
    const CommandNumber number = emit(with_stored_data(command));
    if (program_built_by(command) != 0) emit(Outcome{number, 0, {}});
  }
  const Id binary = new_id();
  emit(ExportBinary{binary, program_built_by(commands.back())});
  for (const Command& command : commands) {
    if (const Id made = object_made(command)) emit(Release{made});
  }
  return binary;
}

}  // namespace clr::layer
