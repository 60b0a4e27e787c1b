#include "trace/references.hpp"

namespace clr {

Id object_made(const Command& command) {
  const auto id_of = []<class Kind>(const Kind& each) -> Id {
    if constexpr (requires { each.id; } && !std::is_same_v<Kind, Release>) return each.id;
    return 0;
  };
  return std::visit(id_of, command);
}

Id object_changed(const Command& command) {
  return std::visit(
      Overloaded{[](const Release& each) { return each.id; }, [](const Build& each) { return each.program; },
                 [](const SetSpecConstant& each) { return each.program; },
                 [](const SetArg& each) { return each.kernel; }, [](const SetExecInfo& each) { return each.kernel; },
                 [](const auto&) { return Id{0}; }},
      command);
}

Id program_built_by(const Command& command) {
  if (const auto* link = std::get_if<Link>(&command)) return link->id;
  return std::holds_alternative<Build>(command) ? std::get<Build>(command).program : 0;
}

std::vector<Id> objects_used(const Command& command) {
  std::vector<Id> used{object_changed(command)};
  const auto add_all = [&](const std::vector<Id>& ids) { used.insert(used.end(), ids.begin(), ids.end()); };
  const auto add_fields = [&](const auto& each) {
    if constexpr (requires { each.on; }) used.push_back(each.on.queue);
    if constexpr (requires { each.queue; }) used.push_back(each.queue);
    if constexpr (requires { each.context; }) used.push_back(each.context);
    if constexpr (requires { each.parent; }) used.push_back(each.parent);
    if constexpr (requires { each.backing; }) used.push_back(each.backing.memory);
    if constexpr (requires { each.program; }) used.push_back(each.program);
    if constexpr (requires { each.binary; }) used.push_back(each.binary);
    if constexpr (requires { each.kernel; }) used.push_back(each.kernel);
    if constexpr (requires { each.source; }) used.push_back(each.source);
    if constexpr (requires { each.object; }) used.push_back(each.object);
    if constexpr (requires { each.memory; }) used.push_back(each.memory);
    if constexpr (requires { each.from; }) used.push_back(each.from.memory);
    if constexpr (requires { each.to; }) used.push_back(each.to.memory);
    if constexpr (requires { each.map; }) used.push_back(each.map);
    if constexpr (requires { each.event; }) used.push_back(each.event);
    if constexpr (requires { each.programs; }) add_all(each.programs);
    if constexpr (requires { each.memories; }) add_all(each.memories);
    if constexpr (requires { each.headers; }) {
      for (const EmbeddedHeader& header : each.headers) used.push_back(header.program);
    }
    if constexpr (requires { each.pointers; }) {
      for (const Address& pointer : each.pointers) used.push_back(pointer.memory);
    }
  };
  std::visit(add_fields, command);
  std::erase(used, 0);
  return used;
}

}  // namespace clr
