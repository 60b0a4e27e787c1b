#pragma once

// Statements that repeat become loops. A statement marks the values that may change from one round to the next.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace clr::repro {

/// Marks a constant expression. `type` is that of a C array's elements that could hold it.
std::string varying(std::string_view type, std::string_view expression);
/// A number, marked.
std::string number(uint64_t value);

/// The values that an expression takes in a loop's rounds.
struct Table {
  std::string name;
  std::string type;
  std::vector<std::string> values;
};

/// One statement, or a loop whose counter is `i`.
struct Block {
  std::vector<std::string> statements;
  uint64_t rounds = 1;
  std::vector<Table> tables;
};

/// The result has no marks.
std::vector<Block> rolled_up(const std::vector<std::string>& statements);

}  // namespace clr::repro
