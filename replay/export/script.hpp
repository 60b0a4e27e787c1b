#pragma once

// A program under construction, in either language: its statements, names, data and files.

#include <unordered_map>

#include "replay/export/language.hpp"

namespace clr::repro {

/// The type in C of the variables that hold the host's memory.
inline constexpr std::string_view host_pointer = "unsigned char *";

/// An expression for some bytes of the host's.
struct HostData {
  std::string expression;
  bool owned = false;  ///< It is a variable, to be given to Script::free_host_data().
};

/// Names a bit field's or enumeration's values, as in CL_MEM_READ_WRITE and cl.mem_flags.READ_WRITE.
struct Constants {
  std::string_view prefix;
  std::string_view python_class;
  uint64_t first;          ///< Of an enumeration; zero for a bit field.
  std::string_view names;  ///< With a space between them; "-" is a value without a name.
};

class Script {
 public:
  Script(const Language& language, std::string folder);

  const Language& language() const { return language_; }
  const std::string& folder() const { return folder_; }
  /// Throws Inexpressible.
  std::string spell(const Phrase& phrase, const Words& arguments = {}, const Letters& letters = {}) const {
    return filled_in(language_.pattern(phrase), arguments, letters);
  }
  void say(const Phrase& phrase, const Words& arguments, const Letters& letters = {});
  /// Puts a comment after the last statement.
  void remark(std::string_view text);
  /// Asks for the helper that compares values of this type.
  void compares(Scalar scalar) { listing_.compared.try_emplace(scalar.name(), scalar); }

  std::string text(std::string_view value) const { return language_.string_literal(value); }
  std::string sizes(const Size3& values, size_t count = 3) const;
  std::string constant(const Constants& constants, uint64_t value) const;
  std::string from_byte(const std::string& pointer, uint64_t offset, const Phrase& sum = phrase::from_byte) const;

  /// A name that is not in use, from a hint that may be anything and a noun: "out_buffer".
  std::string variable(std::string_view hint, std::string_view noun, std::string_view type);
  /// The name may be given out again, which keeps the rounds of a loop alike.
  void drop(const std::string& name);

  /// Small data becomes an array of `scalar`, and large data a file. Equal data is kept once.
  HostData data(ByteSpan bytes, std::string_view hint, std::string_view noun, Scalar scalar);
  /// A new variable, which the phrase assigns as its first argument.
  HostData host(const Phrase& phrase, Words arguments);
  void free_host_data(const HostData& data);
  /// Writes a file with a name of its own, or finds one with this content. Returns its path in the folder.
  std::string file(ByteSpan content, std::string_view subfolder, std::string_view hint, std::string_view extension);

  Listing listing() const;

 private:
  /// Names that differ only in letter case count as one, for the sake of file systems that think so.
  std::string unique(const std::string& stem);

  const Language& language_;
  std::string folder_;
  Words statements_;
  Listing listing_;
  std::set<std::string> taken_;
  std::unordered_map<std::string, uint64_t> last_suffix_;
  /// By stem and type, then by age.
  std::map<std::string, std::map<size_t, std::string>> dropped_;
  std::unordered_map<std::string, std::pair<std::string, size_t>> variables_;
  std::map<std::tuple<uint64_t, uint64_t, std::string>, std::string> kept_;
  uint64_t inline_bytes_ = 0;
};

/// Marks a constant expression. `type` is that of a C array's elements that could hold it.
std::string varying(std::string_view type, std::string_view expression);
/// A number, marked.
std::string number(uint64_t value);
/// The result has no marks.
std::vector<Block> rolled_up(const Words& statements);

/// Halves, NaNs and infinities have no exact literals, so such data is written as its bits.
bool has_literals(ByteSpan bytes, Scalar scalar);
/// Text with only those characters that mean nothing in any comment.
std::string harmless(std::string_view text);

}  // namespace clr::repro
