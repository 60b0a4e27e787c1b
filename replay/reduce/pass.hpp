#pragma once

// A pass lists the ways to make a case smaller. None has to keep its meaning, or even be valid: the oracle decides.

#include "replay/run/test_case.hpp"
#include "replay/source/value_type.hpp"

namespace clr {

/// The changes that a pass proposes to one case, the most promising first.
struct Plan {
  size_t count = 0;
  /// The case with the changes [first, last) made; nothing if that is no smaller.
  std::function<std::optional<TestCase>(size_t first, size_t last)> apply;
  /// Optional: names a change in a way that edits elsewhere leave alone, so that one which failed is not soon repeated.
  std::function<std::string(size_t index)> signature;
};

enum class Batching : uint8_t {
  singly,
  in_bulk,  ///< Tries all changes together, then halves, and so on down to each alone.
};

struct Pass {
  std::string activity;
  /// The plan may refer to the case.
  std::function<Plan(const TestCase&)> plan;
  Batching batching = Batching::singly;
};

// passes_commands.cpp
/// What becomes of the objects that only the dropped commands used.
enum class Setup : uint8_t { dropped, kept };
Pass drop_commands(Setup setup);
Pass drop_idle_setup();
Pass drop_events();
/// Removes the steps at these indices, and whatever cannot run without them.
void remove_steps(TestCase& test, const std::set<size_t>& indices);
/// The indices of the steps that make or set up what no transfer or launch uses.
std::vector<size_t> idle_steps(const TestCase& test);

// passes_data.cpp
/// What the first kernel that takes the memory takes it for.
ValueType element_type(const TestCase& test, Id memory, const ChunkSource& chunks);
Pass allocations_as_buffers();
/// A work-group that is left whole does what it did before.
enum class Groups : uint8_t { whole, may_shrink };
Pass fewer_work_items(Groups groups);
Pass smaller_memory(ChunkPool& pool);
Pass plainer_inputs(ChunkPool& pool);
Pass plainer_arguments();
Pass drop_options();

// passes_statements.cpp
/// Statements within `depth` others.
Pass drop_statements(size_t depth, Batching batching);
/// Drops all assignments at once that the statement with this text does not depend on.
Pass drop_apart_from(const std::string& statement);
size_t statement_depths(const TestCase& test);
Pass unwrap_statements();
Pass inline_functions();

// passes_declarations.cpp
/// Removes at once all that no launched kernel reaches, and nothing else.
Pass drop_unreachable();
Pass drop_unused_declarations();
Pass drop_parameters();
/// Gives every variable a value, so that the statements which assign to it can go.
Pass initialise_variables();
Pass zero_initialisers();
Pass replace_variables();
Pass plainer_declarations();
Pass join_declarations();

// passes_expressions.cpp
Pass simplify_expressions();
Pass drop_punctuation();

}  // namespace clr
