#include "replay/instrument/rewriter.hpp"

#include "replay/text/look_up.hpp"

namespace clr {

std::string_view space_name(AddressSpace space) {
  using enum AddressSpace;
  return look_up(space, {{global, "global"},
                         {constant, "constant"},
                         {local, "local"},
                         {private_memory, "private"},
                         {unknown, "generic"}});
}

std::string space_qualifier(AddressSpace space) {
  return space == AddressSpace::unknown ? "" : formatted("__{}", space_name(space));
}

std::string untyped(AddressSpace space, const std::string& pointer) {
  return formatted("({} void*)({})", space_qualifier(space), pointer);
}

Rewriter::Rewriter(std::span<const Syntax* const> units, const std::string& kernel, const InstrumentOptions& options)
    : SourceWriter(units, kernel, Spacing::everywhere), options_(options), uniformity_(units, graph_) {}

Instrumented Rewriter::run() {
  for (size_t unit = 0; unit < units_.size(); ++unit) result_.sources.push_back(unit_text(unit));
  for (const Function& function : graph_.functions()) result_.functions.push_back(function.described);
  result_.objects.push_back({.kind = TypeKind::pointer, .space = AddressSpace::global});
  result_.traits.lookups = span_flow_.resolve(result_.objects);
  result_.traits.gathers = graph_.gathers(*graph_.functions()[0].node);
  result_.traits.takes_latitude = options_.takes_latitude;
  result_.traits.signals &= result_.traits.atomics;
  return std::move(result_);
}

Rewriter::Text Rewriter::added_parameters(const Function& function) {
  if (function.index == 0) {
    Text text = "CLR_PARAMETERS";
    for (const uint32_t object : result_.described) {
      text += formatted(", ulong4 clr_sizes_{}", object);
      if (result_.objects[object].kind == TypeKind::image) text += formatted(", ulong clr_cell_{}", object);
    }
    return text;
  }
  const Syntax& syntax = *units_[function.unit];
  Text text = "CLR_CONTEXT, uint clr_chain, __private clr_span* clr_result_span";
  const std::vector<const Node*> parameters = syntax.parameters(*function.node);
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (has_span(syntax.type_of(*parameters[index]))) text += formatted(", CLR_SPAN clr_given_{}", index);
  }
  return text;
}

Rewriter::Text Rewriter::definition(const Function& function) {
  locals_.clear();
  setup_.clear();
  declared_spans_.clear();
  const Node& body = *syntax_->body(*function.node);
  const bool is_kernel = function.index == 0;
  const Text received = is_kernel ? receive_arguments(function) : receive_parameters(function);
  const Text inside = statements(body.children, body.begin + 1, body.end - 1);
  if (options_.takes_latitude) note_unfollowed(*function.node);
  if (is_kernel)
    return formatted("{{\nCLR_ENTER\n{}{}{}clr_start();\n{}clr_end: clr_leave(clr);\n}}", locals_, received, setup_,
                     inside);
  return formatted("{{\n{}{}{}{}}}", locals_, received, inside,
                   graph_.gathers(body) ? rejoin(*function.node) + ";\n" : "");
}

uint32_t Rewriter::add_site(Site site, size_t token) {
  site.spot = {unit_, token};
  site.function = function_->index;
  result_.sites.push_back(std::move(site));
  return static_cast<uint32_t>(result_.sites.size() - 1);
}

Rewriter::Text Rewriter::temporary(const Text& type, const Text& initialiser) {
  Text name = formatted("clr_{}", temporaries_++);
  locals_ += formatted("{} {}{};\n", type, name, initialiser.empty() ? "" : " = " + initialiser);
  return name;
}

Instrumented instrument(std::span<const Syntax* const> units, const std::string& kernel,
                        const InstrumentOptions& options) {
  return Rewriter(units, kernel, options).run();
}

}  // namespace clr
