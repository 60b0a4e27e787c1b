#pragma once

#include "replay/instrument/source_writer.hpp"
#include "replay/instrument/watched.hpp"

namespace clr {

/// Writes a program out again with watches in it. A build that forces and one that does not log the same steps in the
/// same order.
class Watcher final : SourceWriter {
 public:
  Watcher(std::span<const Syntax* const> units, const std::string& kernel, const WatchOptions& options)
      : SourceWriter(units, kernel, Spacing::as_written), options_(options) {}
  Watched run();

 private:
  using Render = std::function<Text(const Node&)>;

  // watcher.cpp: functions, statements and sites.
  Text definition(const Function& function) override;
  Text added_parameters(const Function& function) override;
  Text receive_arguments(const Function& kernel);
  Text name_memory(NamedMemory memory, const Text& pointer);
  Text statement(const Node& node);
  Text noted_length(const Node& variable);
  Text declaration(const Node& node);
  Text initial_value(const Node& variable, const Node& initialiser, const Type& type);
  Text condition(const Node& node, const Type* as_number);
  uint32_t statement_of(const Node& node);
  /// Nothing if values of the type are not logged.
  std::optional<LoggedType> logged_as(const Type& type) const;
  /// Nothing if the site is not watched in this build.
  std::optional<uint32_t> add_site(StepKind kind, const Node& node, const std::optional<LoggedType>& logged,
                                   const Node* target, bool can_be_forced);
  /// An expression that logs a value and has it as its result. `typed` is an expression of its type.
  Text logging(const Text& where, const LoggedType& logged, uint32_t how, const Text& value, const Text& typed);
  Text logging(uint32_t site, const Text& value, const Text& typed);
  Text seen(StepKind kind, const Node& node, const Type& type, const Text& value, const Node* target = nullptr);
  /// These two are empty, or end in a comma.
  Text noted(StepKind kind, const Node& node, const std::optional<LoggedType>& logged, const Text& value,
             const Node* target = nullptr);
  Text noted_address(const Node& node, AddressSpace space, uint64_t extent, const Text& address);

  // watcher_expressions.cpp
  /// With no watches, for where it is evaluated a second time or not at all.
  Text copy(const Node& node);
  Text expression(const Node& node);
  Text index(const Node& node);
  /// An lvalue or a pointer, with the integers that lead to its address as `indices` gives them.
  Text address(const Node& node, const Render& indices, const Render& rest);
  Text update(const Node& node);
  Text own_call(const Node& node);
  Text built_in_call(const Node& node);
  bool is_repeatable(const Node& node) const;
  bool is_step(const Node& node) const;
  bool selects_lanes(const Node& node) const;

  // watcher_parts.cpp
  /// `text`, after the parts of the site if that is in focus.
  Text with_parts(uint32_t site, const Text& text);
  Text parts_of(const Node& node, std::optional<size_t> whole);
  Text parts_within(const Node& node, std::optional<size_t> whole);
  Text part(const Node& node, std::optional<size_t> whole, const LoggedType& logged, const Text& value);

  const WatchOptions& options_;
  Watched result_;
  std::map<const Node*, uint32_t> statements_;
  uint32_t temporaries_ = 0;
};

}  // namespace clr
