#pragma once

#include <functional>
#include <map>
#include <set>

#include "replay/source/tokens.hpp"

namespace clr {

/// Gives identifiers other names, by their spelling alone, so that every branch of every #if is covered. A word that
/// the language owns, that the compiler may define, or that a macro may paste together or quote, keeps its name.
class Renaming {
 public:
  /// Sources have no comments.
  void observe_source(const std::string& source);
  void observe_options(const std::string& options);
  void keep(const std::string& word) { kept_.insert(word); }
  /// Once everything has been observed.
  void decide(const std::function<bool(const std::string&)>& is_wanted);

  std::string source(const std::string& source) const;
  std::string options(const std::string& options) const;
  /// Any word of the text that is an identifier: for a kernel's name, a type's, or a sentence about them.
  std::string words(const std::string& text) const;

  const std::map<std::string, std::string>& names() const { return names_; }
  /// The program's own words that were wanted, and that macros forbid to rename.
  const std::set<std::string>& pasted() const { return pasted_; }
  /// Those that conditions test, and that only a compiler could define.
  const std::set<std::string>& tested() const { return tested_; }

 private:
  void observe_directive(const Tokens& words);
  void observe_code(Tokens tokens);
  std::set<std::string> gluing_macros() const;
  std::set<std::string> pieces() const;
  std::string respell(const Token& token) const;

  std::vector<Tokens> code_;
  std::multimap<std::string, size_t> bodies_;  ///< Of macros, as places in `code_`.
  std::vector<std::string> own_;               ///< In the order of their first use.
  std::set<std::string> is_own_;
  std::set<std::string> seen_;
  std::set<std::string> kept_;
  std::set<std::string> kept_unless_defined_;
  std::map<std::string, std::string> names_;
  std::set<std::string> pasted_;
  std::set<std::string> tested_;
};

}  // namespace clr
