#pragma once

// What C and Python spell differently, beyond whole phrases: literals, and the frame of the program.

#include <map>
#include <memory>
#include <set>

#include "replay/compare/tolerance.hpp"
#include "replay/export/phrases.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr::repro {

using Words = std::vector<std::string>;

/// Part of a runtime, with the names that it defines.
struct Section {
  Words names;
  std::string text;
};

/// The values that an expression takes in a loop's rounds.
struct Table {
  std::string name;
  std::string type;
  Words values;
};

/// One statement, or a loop whose counter is `i`.
struct Block {
  Words statements;
  uint64_t rounds = 1;
  std::vector<Table> tables;
};

struct Listing {
  Words heading;  ///< Lines of the first comment, with nothing that could end it.
  std::vector<std::pair<std::string_view, std::string>> constants;  ///< Texts for the helpers, by name.
  std::string arrays;                                               ///< Definitions.
  std::map<std::string, Scalar> compared;                           ///< The types, by name.
  std::map<std::string, Words> variables;                           ///< By their type in C.
  std::vector<Block> blocks;
};

class Language {
 public:
  virtual ~Language() = default;

  virtual std::vector<Section> helpers(const Listing& listing) const = 0;
  /// Throws Inexpressible if the language cannot say it.
  virtual std::string_view pattern(const Phrase& phrase) const = 0;
  virtual std::string string_literal(std::string_view text) const = 0;
  virtual std::string type_name(Scalar scalar) const = 0;
  /// Exact. A float has to be finite, and no half.
  virtual std::string literal(Scalar scalar, const uint8_t* bytes) const = 0;
  virtual std::string array(const std::string& name, Scalar scalar, const Words& literals) const = 0;
  virtual std::string program(const Listing& listing) const = 0;
};

std::unique_ptr<Language> c_language(const Tolerance& tolerance);
std::unique_ptr<Language> python_language();

/// What a pattern's "$" with a letter stands for.
using Letters = std::map<char, std::string>;
/// Replaces $0 to $9, and the letters. What is put in is not looked at again.
std::string filled_in(std::string_view pattern, const Words& arguments, const Letters& letters = {});

}  // namespace clr::repro
