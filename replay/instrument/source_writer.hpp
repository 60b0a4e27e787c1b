#pragma once

#include "replay/instrument/call_graph.hpp"

namespace clr {

/// Writes a kernel and the functions that it calls out again, each with further parameters, and drops all other
/// functions. What becomes of their bodies is up to a derived class.
class SourceWriter {
 public:
  SourceWriter(const SourceWriter&) = delete;
  SourceWriter& operator=(const SourceWriter&) = delete;
  virtual ~SourceWriter() = default;

 protected:
  using Text = std::string;
  enum class Spacing : uint8_t { everywhere, as_written };

  /// Throws Unsupported.
  SourceWriter(std::span<const Syntax* const> units, const std::string& kernel, Spacing spacing)
      : units_(units), graph_(units, kernel), spacing_(spacing) {}

  /// The body, with its braces.
  virtual Text definition(const Function& function) = 0;
  virtual Text added_parameters(const Function& function) = 0;

  Text unit_text(size_t unit);
  [[noreturn]] void refuse(const Node& node, const std::string& what) const;
  Text tokens(size_t begin, size_t end) const;
  /// The node's tokens, without the semicolon of an expression, and with each child as `render` gives it.
  Text spliced(const Node& node, const std::function<Text(const Node&)>& render) const;
  /// Puts a definition before the current function, once in each unit.
  void require(const Text& name, const Text& definition);

  bool is_lvalue(const Node& node) const;
  bool is_pointer(const Node& node) const;
  const Type& pointee(const Node& pointer) const { return syntax_->element_of(syntax_->type_of(pointer)); }

  std::span<const Syntax* const> units_;
  CallGraph graph_;
  // The unit and the function that are being written.
  size_t unit_ = 0;
  const Syntax* syntax_ = nullptr;
  const Function* function_ = nullptr;

 private:
  Text header(const Node& declared, const Function& function);
  void refuse_errors() const;

  Spacing spacing_;
  std::set<Text> required_;
  Text requirements_;
};

}  // namespace clr
