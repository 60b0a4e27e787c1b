#include "replay/instrument/watcher.hpp"

#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t largest_logged_size = clr_largest_value * sizeof(uint32_t);

/// Returns false if the type holds anything but numbers.
bool add_components(const Syntax& syntax, const Type& type, uint64_t offset, const std::string& path, ValueType& to) {
  if (type.is_number() || type.kind == TypeKind::boolean) {
    const ValueType number = built_in_type(type.is_number() ? type.name() : "uchar").value();
    for (Component lane : number.components) {
      lane.offset += offset;
      lane.path = path + lane.path;
      to.components.push_back(std::move(lane));
    }
    return true;
  }
  bool has_only_numbers = type.kind == TypeKind::record || type.kind == TypeKind::array;
  for (uint64_t index = 0; index < type.length; ++index) {
    const Type& element = syntax.element_of(type);
    has_only_numbers &=
        add_components(syntax, element, offset + index * element.size, formatted("{}[{}]", path, index), to);
  }
  for (const Type::Field& field : type.fields) {
    has_only_numbers &= add_components(syntax, syntax.types[field.type], offset + field.offset,
                                       field.name.empty() ? path : path + "." + field.name, to);
  }
  return has_only_numbers;
}

bool is_computed(const Syntax& syntax, const Node& node) {
  return syntax.contains(node, [](const Node& part) { return part.kind == NodeKind::reference && !part.constant; });
}

}  // namespace

Watched Watcher::run() {
  for (size_t unit = 0; unit < units_.size(); ++unit) result_.sources.push_back(unit_text(unit));
  return std::move(result_);
}

Watcher::Text Watcher::added_parameters(const Function& function) {
  return function.index == 0 ? "CLR_PARAMETERS" : "CLR_CONTEXT";
}

Watcher::Text Watcher::definition(const Function& function) {
  const Node& body = *syntax_->body(*function.node);
  if (function.index != 0) return statement(body);
  const Text received = receive_arguments(function);
  const Text text = statement(body);
  return "{\nCLR_ENTER\n" + received + text.substr(text.find('{') + 1);
}

Watcher::Text Watcher::name_memory(NamedMemory memory, const Text& pointer) {
  result_.memories.push_back(std::move(memory));
  if (!options_.watches_any || !options_.logs_addresses) return "";
  return formatted("clr_name_memory(clr, {}, (size_t){});\n", result_.memories.size() - 1, pointer);
}

Watcher::Text Watcher::receive_arguments(const Function& kernel) {
  Text text;
  for (const Node* parameter : syntax_->parameters(*kernel.node)) {
    const uint32_t index = result_.own_arguments++;
    if (parameter->uses.empty()) continue;
    const std::string& name = syntax_->name_of(*parameter);
    const Type& type = syntax_->type_of(*parameter);
    text += type.kind == TypeKind::pointer
                ? name_memory({name, pointee(*parameter).space, index}, name)
                : noted(StepKind::argument, *parameter, logged_as(type), name, parameter) + "(void)0;\n";
  }
  return text;
}

uint32_t Watcher::statement_of(const Node& node) {
  const Node* root = &node;
  while (root->is_expression()) {
    const Node* above = syntax_->parent(*root);
    if (!above->is_expression() && !above->is_any({NodeKind::variable, NodeKind::exit})) break;
    root = above;
  }
  const auto [entry, is_new] = statements_.try_emplace(root, result_.statements.size());
  const auto is_atomic = [&](const Node& part) {
    return part.kind == NodeKind::call && built_in(called_name(*syntax_, part)).role == Role::atomic;
  };
  if (is_new) result_.statements.push_back({{unit_, syntax_->index_of(*root)}, syntax_->contains(*root, is_atomic)});
  return entry->second;
}

std::optional<LoggedType> Watcher::logged_as(const Type& type) const {
  if (type.kind == TypeKind::pointer) {
    // Taking the address of a private variable would keep it out of a register.
    const Type& target = syntax_->element_of(type);
    if (target.space == AddressSpace::private_memory || target.space == AddressSpace::unknown) return std::nullopt;
    return LoggedType{*built_in_type("ulong"), target.space, target.size};
  }
  if (type.kind == TypeKind::boolean) return LoggedType{{"bool", sizeof(int), built_in_type("int")->components}};
  if (type.kind == TypeKind::array || type.size == 0 || type.size > largest_logged_size) return std::nullopt;
  if (type.lane == "double" && !options_.has_doubles) return std::nullopt;
  ValueType value{type.is_number() ? type.name() : "struct",
                  type.is_number() ? type.lanes * type.lane_size() : type.size};
  if (!add_components(*syntax_, type, 0, "", value)) value.name = "struct with pointers";
  return value.components.empty() ? std::nullopt : std::optional(LoggedType{std::move(value)});
}

std::optional<uint32_t> Watcher::add_site(StepKind kind, const Node& node, const std::optional<LoggedType>& logged,
                                          const Node* target, bool can_be_forced) {
  if (!logged) return std::nullopt;
  // Another device's addresses mean nothing here.
  can_be_forced &= !logged->points_into && logged->type.name != "struct with pointers";
  const uint32_t statement = statement_of(node);
  result_.sites.push_back({kind,
                           {unit_, syntax_->index_of(node)},
                           statement,
                           *logged,
                           target != nullptr ? syntax_->index_of(*target) : no_node,
                           can_be_forced});
  const bool is_watched = kind == StepKind::barrier
                              ? options_.watches_any
                              : options_.watches(statement) && (options_.logs_addresses || !logged->points_into);
  return is_watched ? std::optional(static_cast<uint32_t>(result_.sites.size() - 1)) : std::nullopt;
}

Watcher::Text Watcher::logging(const Text& where, const LoggedType& logged, uint32_t how, const Text& value,
                               const Text& typed) {
  const std::string& name = logged.type.name;
  if (logged.points_into) {
    require("clr_see_ulong", "CLR_DEFINE_SEE(clr_see_ulong, ulong, ulong, 1, 2)");
    return formatted(
        " ({{ __typeof__(1 ? ({1}) : 0) clr_{0} = ({2}); clr_see_ulong(clr, {3}, {4}, (size_t)clr_{0}); clr_{0}; }})",
        temporaries_++, typed, value, where, how);
  }
  if (name.starts_with("struct")) {
    // Within the definition of a union, a compound literal would have to be a constant.
    return formatted(
        " ({{ typedef __typeof__((void)0, {1}) clr_type_{0}; "
        "union {{ clr_type_{0} whole; uint words[{2}]; }} clr_{0} = {{({3})}}; "
        "CLR_NOTE({4}, {5}, clr_{0}.words, {2}, 0) clr_{0}.whole; }})",
        temporaries_++, typed, logged.words(), value, where, how);
  }
  const Scalar lane = logged.type.components[0].scalar;
  const std::string type = name == "bool" ? "int" : name;
  require("clr_see_" + type, formatted("CLR_DEFINE_SEE(clr_see_{0}, {0}, {1}, {2}, {3})", type, lane.name(),
                                       logged.type.components.size(), logged.words()));
  return formatted(" clr_see_{}(clr, {}, {}, {}({}))", type, where,
                   how | (lane.is_integer() ? clr_is_whole : clr_is_float), name == "bool" ? "!!" : "", value);
}

Watcher::Text Watcher::logging(uint32_t site, const Text& value, const Text& typed) {
  const WatchSite& found = result_.sites[site];
  const uint32_t how = (found.can_be_forced ? clr_can_be_forced : 0) | (found.is_internal() ? clr_is_internal : 0);
  return logging(std::to_string(site), found.logged, how, value, typed);
}

Watcher::Text Watcher::seen(StepKind kind, const Node& node, const Type& type, const Text& value, const Node* target) {
  const auto number = static_cast<uint32_t>(result_.sites.size());
  const std::optional<LoggedType> logged = logged_as(type);
  // A null pointer is written as a number, and has no type to ask for.
  if (!logged || (logged->points_into && !is_pointer(node))) return value;
  if (!add_site(kind, node, logged, target, true)) return with_parts(number, value);
  const bool needs_type = logged->points_into || type.kind == TypeKind::record;
  return with_parts(number, logging(number, value, needs_type ? copy(node) : ""));
}

Watcher::Text Watcher::noted(StepKind kind, const Node& node, const std::optional<LoggedType>& logged,
                             const Text& value, const Node* target) {
  const std::optional<uint32_t> site = add_site(kind, node, logged, target, false);
  if (!site) return "";
  if (logged->words() > 0) return logging(*site, value, value) + ", ";
  return formatted(" clr_{}(clr, {}), ", kind == StepKind::barrier ? "pass_barrier" : "pass", *site);
}

Watcher::Text Watcher::noted_address(const Node& node, AddressSpace space, uint64_t extent, const Text& address) {
  if (space != AddressSpace::global && space != AddressSpace::local) return "";
  return noted(StepKind::address, node, LoggedType{*built_in_type("ulong"), space, extent}, address);
}

Watcher::Text Watcher::condition(const Node& node, const Type* as_number) {
  const Text text = expression(node);
  if (syntax_->bare(node).kind == NodeKind::literal) return text;
  return seen(StepKind::branch, node, as_number != nullptr ? *as_number : Type{.kind = TypeKind::boolean}, text);
}

Watcher::Text Watcher::initial_value(const Node& variable, const Node& initialiser, const Type& type) {
  if (initialiser.kind != NodeKind::list)
    return seen(StepKind::assignment, initialiser, type, expression(initialiser), &variable);
  return spliced(initialiser, [&](const Node& element) {
    // A designator, or a table of constants.
    if (element.kind == NodeKind::other_expression && element.own_type == 0) return copy(element);
    if (!is_computed(*syntax_, element)) return copy(element);
    return initial_value(variable, element, syntax_->types[element.converted_type]);
  });
}

// A wrong length would otherwise show only in the addresses of some later statement.
Watcher::Text Watcher::noted_length(const Node& variable) {
  const bool is_worked_out = std::ranges::any_of(variable.children, [&](size_t number) {
    const Node& child = syntax_->nodes[number];
    return &child != syntax_->initialiser(variable) && syntax_->bare(child).is_operation();
  });
  const Type* type = &syntax_->type_of(variable);
  if (type->kind != TypeKind::array || !is_worked_out) return "";
  const std::string& name = syntax_->name_of(variable);
  Text element = name;
  for (; type->kind == TypeKind::array; type = &syntax_->element_of(*type)) element += "[0]";
  const Text length = formatted("(uint)(sizeof({}) / sizeof({}))", name, element);
  return noted(StepKind::index, variable, LoggedType{*built_in_type("uint")}, length) + "(void)0;\n";
}

// A constant may give an array its length, so it has to stay one, and is logged afterwards.
Watcher::Text Watcher::declaration(const Node& node) {
  Text after;
  const Text text = spliced(node, [&](const Node& variable) {
    if (variable.kind == NodeKind::function) refuse(variable, "a function that is declared inside another");
    if (variable.kind != NodeKind::variable) return copy(variable);
    const Type& type = syntax_->type_of(variable);
    const std::string& name = syntax_->name_of(variable);
    const Node* initialiser = syntax_->initialiser(variable);
    if (type.space == AddressSpace::local) after += name_memory({name, type.space, {}, type.size}, "&" + name);
    if (node.is_statement) after += noted_length(variable);
    if (initialiser == nullptr || type.space != AddressSpace::private_memory) return copy(variable);
    if (type.is_const && initialiser->constant) {
      if (node.is_statement)
        after += noted(StepKind::assignment, *initialiser, logged_as(type), name, &variable) + "(void)0;\n";
      return copy(variable);
    }
    return spliced(variable, [&](const Node& part) {
      return &part == initialiser ? initial_value(variable, part, type) : copy(part);
    });
  });
  return text + after;
}

Watcher::Text Watcher::statement(const Node& node) {
  if (node.is_expression()) return expression(node) + (node.is_statement ? ";\n" : "");
  if (node.kind == NodeKind::declaration) return declaration(node);
  if (node.form == NodeForm::assembly) return copy(node);
  const Node* decides = syntax_->condition(node);
  return spliced(node, [&](const Node& child) {
    const Type& type = syntax_->types[child.converted_type];
    if (&child == decides) return condition(child, node.kind == NodeKind::selection ? &type : nullptr);
    if (node.kind == NodeKind::exit) return seen(StepKind::result, child, type, expression(child));
    return node.kind == NodeKind::label && !child.is_statement ? copy(child) : statement(child);
  });
}

uint32_t Watched::words_of_end() const {
  uint32_t largest = 0;
  for (const WatchSite& site : sites) largest = std::max(largest, site.logged.words());
  return 2 + largest;
}

Watched watch(std::span<const Syntax* const> units, const std::string& kernel, const WatchOptions& options) {
  return Watcher(units, kernel, options).run();
}

std::string prologue(const Watched& kernel, const WatchOptions& options, const WatchVariant& variant) {
  const Size3& group = variant.required_group;
  return formatted(
      "#define CLR_FORCES {:d}\n#define CLR_SURVEYS {:d}\n#define CLR_UNOPTIMISED {:d}\n#define CLR_SITES {}\n"
      "#define CLR_FIRST_PART {}\n#define CLR_HEADER {}\n#define CLR_END_WORDS {}\n#define CLR_GROUP_SIZE {}\n{}{}",
      options.forces, variant.surveys, variant.unoptimised, kernel.sites.size(), kernel.first_part_word(),
      kernel.first_part_word() + kernel.part_words(), kernel.words_of_end(),
      group == Size3{} ? ""
                       : formatted("__attribute__((reqd_work_group_size({}, {}, {})))", group[0], group[1], group[2]),
      assets::protocol_h, assets::watch_cl);
}

}  // namespace clr
