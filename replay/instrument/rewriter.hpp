// Writes a program out again with probes in it. Each rewriter_*.cpp has one part of the language.
#pragma once

#include "replay/instrument/latitude.hpp"
#include "replay/instrument/source_writer.hpp"
#include "replay/instrument/span_flow.hpp"
#include "replay/instrument/uniformity.hpp"
#include "trace/text.hpp"

namespace clr {

/// "global", as in the names of the probes.
std::string_view space_name(AddressSpace space);
/// "__global". Empty for the generic space.
std::string space_qualifier(AddressSpace space);

/// A pointer as a probe takes it. NVIDIA's compiler takes one without a qualifier for generic even in OpenCL C 1.2.
std::string untyped(AddressSpace space, const std::string& pointer);

/// Whether a function is given a span with a parameter of this type.
inline bool has_span(const Type& type) {
  return type.kind == TypeKind::pointer || type.kind == TypeKind::image || type.kind == TypeKind::sampler;
}

/// Whether evaluating the expression twice could do more than evaluating it once.
bool has_effect(const Syntax& syntax, const Node& node);

class Rewriter final : SourceWriter {
 public:
  Rewriter(std::span<const Syntax* const> units, const std::string& kernel, const InstrumentOptions& options);
  Instrumented run();

 private:
  using Nodes = std::span<const size_t>;

  /// An expression, and the span that is right once it has been evaluated.
  struct Pointer {
    Text text;
    SpanId span = SpanFlow::nowhere;
  };
  /// An lvalue, not yet used.
  struct Place {
    Text text;
    std::optional<SpanId> span;      ///< If it is reached through a pointer.
    const Node* variable = nullptr;  ///< Otherwise what it is part of; null for a temporary value.
    Text stray;                      ///< Where the checks of its indices leave a bad one, if it has any.
    bool may_alias = false;
    bool is_packed = false;
  };
  struct Use {
    uint32_t how = 0;
    Text value = "0";  ///< The hash of what is stored.
  };
  /// The bytes at a pointer that a probe checks.
  struct Extent {
    AddressSpace space;
    uint64_t size;
    uint64_t alignment;
    uint64_t lane_size;
  };
  enum class Indices : uint8_t { checked, unchecked };
  /// A cast says that the author means to leave a member array, so the pointer keeps its whole object.
  enum class Members : uint8_t { bound, left };
  /// Statements without a barrier, whose jumps wait for a vote at their end.
  struct Stage {
    Text name;
    std::vector<const Node*> jumps;
  };

  // rewriter.cpp: functions, and what all parts share.
  Text definition(const Function& function) override;
  Text added_parameters(const Function& function) override;
  uint32_t add_site(Site site, size_t token);
  /// "clr, clr_chain, 7": how every probe's arguments start.
  Text probe(const Site& site, size_t token) { return formatted("clr, clr_chain, {}", add_site(site, token)); }
  Text temporary(const Text& type, const Text& initialiser = "");

  // rewriter_variables.cpp
  uint32_t object_of(const Node& declaration);
  bool has_companion(const Node& declaration) const;
  SpanId companion_of(const Node& declaration);
  Text span_at(SpanId span);
  Pointer whole_variable(const Node& variable);
  Text declaration(const Node& statement);
  Text declarator(const Node& variable, Text& after);
  Text fill(const Node& declaration, const Type& type, const Text& memory);
  Text receive_parameters(const Function& function);
  Text receive_arguments(const Function& kernel);

  // rewriter_expressions.cpp
  /// As written, for where it is not evaluated.
  Text plain(const Node& node);
  Text value(const Node& node);
  Text unconverted(const Node& node);
  Text assignment(const Node& node);
  /// `store` makes the store from a value that may be named twice, and from its hash.
  Text storing(const Node& typed, const Text& stored, const std::function<Text(const Text&, const Use&)>& store);
  Pointer pointer(const Node& node, Members members = Members::bound);
  Pointer pointer_operation(const Node& node, Members members);
  Pointer address_of(const Node& lvalue);
  Pointer decayed(const Node& array, Members members);
  Text bound(const Node& node, AddressSpace space, const Text& span_address, SpanId span);
  Text typed_as(const Node& pointer, const Text& address);

  // rewriter_accesses.cpp
  Place place(const Node& node, Indices indices);
  Place element(const Node& subscript, Indices indices);
  Text accessed(const Node& node, Use use);
  Text accessed_lanes(const Node& node, Use use, std::vector<uint32_t> lanes);
  Text accessed_place(const Node& node, Place target, const Type& type, const Use& use);
  Text checked(const Node& node, const Pointer& address, const Extent& extent, const Use& use, const Text& stray = "");

  // rewriter_calls.cpp
  Text call(const Node& node);
  Pointer own_call(const Node& node, const Function& callee);
  Text with_arguments(const Node& call, const std::map<size_t, Text>& replaced);
  Text through(const Node& call, size_t argument, uint32_t how);
  Text vector_access(const Node& node, const BuiltIn& function);
  Text atomic(const Node& node, const BuiltIn& function);
  uint32_t ordering(const Node& call, uint32_t how, size_t first_order) const;
  Text copy(const Node& node);
  SpanId handle(const Node& node);
  Text image_access(const Node& node, Role role);

  // rewriter_arithmetic.cpp
  Text converted(const Node& node, const Type& to, const Text& text, const Text& rounding = "trunc");
  std::optional<Text> division(const Node& node);
  std::optional<Text> checked_update(const Node& node);
  Text divided(const Node& node, const Type& type, const Text& dividend);
  Text bounded_call(const Node& node, const BuiltIn& function);

  // rewriter_latitude.cpp
  /// As unconverted(), with a probe if the kernel takes latitude.
  Text loosened(const Node& node);
  Text loose_float(const Node& node, const std::string& name, Latitude latitude, const Text& text);
  Text loose_operation(const Node& node, const std::string& sign, const Type& type, const Text& left,
                       const Text& right);
  std::optional<Text> loose_update(const Node& node);
  Text loose_call(const Node& node);
  Text loose_pixel(const Node& call, const Node& pixel, const Text& text, const Text& sampling);
  uint32_t latitude_site(const std::string& name, uint32_t kinds, size_t token);
  void note_unfollowed(const Node& function);

  // rewriter_statements.cpp
  Text statement(const Node& node);
  Text statements(Nodes list, size_t begin, size_t end);
  Text control(const Node& node);
  Text loop_condition(const Node& loop, const Node* condition);
  Text jump(const Node& node);
  Text exit(const Text& result);
  Text result_of(const Node& exit);
  Text assembly(const Node& node);

  // rewriter_barriers.cpp
  Text barrier(const Node& node, Role role);
  /// The condition of a node, voted on if it governs a barrier.
  Text decision(const Node& node);
  Text vote(size_t token, size_t region, const Text& choice);
  size_t region_of(const Node& node) const;
  std::vector<const Node*> jumps_out_of(Nodes list) const;
  size_t region_after(const std::vector<const Node*>& jumps, size_t otherwise) const;
  bool skips_barrier(const Node& jump) const;
  Text staged(Nodes list, size_t begin);
  Text rejoin(const Node& node) const { return formatted("clr_rejoin(clr, {})", id_of(node)); }
  size_t id_of(const Node& node) const { return syntax_->index_of(node) * units_.size() + unit_; }

  const InstrumentOptions& options_;
  Uniformity uniformity_;
  SpanFlow span_flow_;
  Instrumented result_;
  std::map<const Node*, uint32_t> objects_;
  std::map<const Node*, SpanId> companions_;  ///< By variable or parameter, and by function for its result.
  uint32_t temporaries_ = 0;
  std::set<const Node*> loosened_;

  // Of the function that is being written.
  Text locals_;  ///< Declarations for the start of the function.
  Text setup_;   ///< Statements for after them.
  std::set<SpanId> declared_spans_;
  std::optional<Stage> stage_;
};

}  // namespace clr
