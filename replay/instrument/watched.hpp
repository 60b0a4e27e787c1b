// A kernel's source with watches in it, and the tables that give meaning to what they log.
#pragma once

#include "replay/instrument/instrumented.hpp"
#include "replay/source/value_type.hpp"

namespace clr {

enum class StepKind : uint8_t { argument, assignment, store, address, index, branch, call, result, barrier };

/// An expression or a declaration in one of the sources that a program is linked from.
struct NodeSpot {
  size_t unit = 0;
  size_t node = no_node;

  auto operator<=>(const NodeSpot&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
};

/// What a watch logs: a number, a vector, a struct, an address, or with no size only that it was passed.
struct LoggedType {
  ValueType type{"", 0, {}};
  std::optional<AddressSpace> points_into;
  uint64_t extent = 0;  ///< Of what an address points to.

  uint32_t words() const { return static_cast<uint32_t>((type.size + 3) / 4); }
};

struct WatchSite {
  StepKind kind = StepKind::assignment;
  NodeSpot spot;
  uint32_t statement = 0;
  LoggedType logged;
  size_t target = no_node;  ///< The lvalue that it assigns, or the variable or parameter that it declares.
  bool can_be_forced = false;

  /// It leads up to a store or a pointer, and is shown with that.
  bool is_internal() const { return kind == StepKind::address || kind == StepKind::index; }
};

/// The least that can be watched or left alone: a full expression, a variable's declaration or a return.
struct WatchedStatement {
  NodeSpot spot;
  bool has_atomics = false;
};

/// Memory whose address is logged, so that a pointer into it can be told as a name and an offset.
struct NamedMemory {
  std::string name;
  AddressSpace space = AddressSpace::global;
  std::optional<uint32_t> argument;
  uint64_t size = 0;  ///< Of a variable.
};

/// An operand or an intermediate result of the site in focus.
struct Part {
  size_t node = no_node;
  std::optional<size_t> whole;  ///< The part that it belongs to, which comes earlier in the list.
  LoggedType logged;
  uint32_t word = 0;  ///< Its place among the parts' records.
  bool is_load = false;
};

struct WatchOptions {
  std::set<uint32_t> unwatched;  ///< Statements.
  bool watches_any = true;
  bool logs_addresses = true;
  /// Each watched value can be replaced by the one that another run has logged in its place.
  bool forces = false;
  /// A site whose parts are logged too. They are computed a second time, so that its own text stays as it is.
  std::optional<uint32_t> focus;
  bool has_doubles = true;

  bool watches(uint32_t statement) const { return watches_any && !unwatched.contains(statement); }
  auto operator<=>(const WatchOptions&) const = default;  // NOLINT(modernize-use-nullptr): likewise.
};

/// The numbers of its sites, statements and memories do not depend on the options.
struct Watched {
  std::vector<std::string> sources;  ///< One for each unit. Each needs a prologue.
  std::vector<WatchSite> sites;
  std::vector<WatchedStatement> statements;
  std::vector<NamedMemory> memories;
  std::vector<Part> parts;
  uint32_t own_arguments = 0;

  uint32_t first_part_word() const { return clr_header_addresses + 2 * static_cast<uint32_t>(memories.size()); }
  uint32_t part_words() const { return parts.empty() ? 0 : parts.back().word + 1 + parts.back().logged.words(); }
  /// A survey keeps an execution as its ordinal and the words of its value.
  uint32_t words_of_end() const;
};

/// Unlike instrument(), this leaves the kernel's own text as it is wherever it can, since a miscompile has to survive
/// it. The trees must have their types. Throws Unsupported.
Watched watch(std::span<const Syntax* const> units, const std::string& kernel, const WatchOptions& options);

/// One watched source builds into several kernels.
struct WatchVariant {
  bool surveys = false;  ///< It counts and hashes its steps, for a run that is too long to log.
  bool unoptimised = false;
  Size3 required_group{};  ///< As a Variant has it.

  auto operator<=>(const WatchVariant&) const = default;  // NOLINT(modernize-use-nullptr): likewise.
};

std::string prologue(const Watched& kernel, const WatchOptions& options, const WatchVariant& variant);

}  // namespace clr
