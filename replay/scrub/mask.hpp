#pragma once

#include <map>
#include <set>

#include "replay/source/tokens.hpp"
#include "trace/commands.hpp"

namespace clr {

/// A word, or a part of one in snake case or camel case: "ann" is not in "channel".
bool is_whole_word(std::string_view text, Range word);

struct MaskOptions {
  std::vector<std::string> words;  ///< Hidden like the names of users.
  bool hides_files = false;        ///< Files get other names too.
  bool keeps_strings = false;      ///< In sources.
};

/// Takes people and places out of a trace's text. Each folder gets one other name wherever it is spelt, so paths keep
/// their shape, and every include still finds its file.
class Mask {
 public:
  explicit Mask(MaskOptions options);

  /// Everything has to be observed before anything is masked. Sources have no comments.
  void observe_build(const Build& build);
  void observe_options(const std::string& options);
  void observe_source(const std::string& source);
  void observe_text(std::string_view text);

  std::string path(std::string_view path);
  /// Absolute paths and users' names, in any text.
  std::string text(std::string_view prose);
  std::string options(const std::string& options);
  std::string source(const std::string& source);

  bool names_user(std::string_view text) const { return find_user(text, 0).size() > 0; }
  const std::set<std::string>& users() const { return users_; }
  /// The first two parts of each absolute path that was masked.
  const std::set<std::string>& places() const { return places_; }
  /// What a macro may have to spell in order to name a file; empty if no include is a macro.
  std::set<std::string> words_in_macro_includes() const;
  size_t masked_parts() const { return aliases_.size(); }

 private:
  enum class Names : uint8_t { file, folder };
  enum class In : uint8_t { prose, code };

  void add_user(const std::string& name);
  void observe_path(std::string_view path, Names names);
  void observe_macro(std::string_view text);
  Range find_user(std::string_view text, size_t from) const;
  std::vector<Range> find_paths(std::string_view text, In place) const;
  std::string part(const std::string& name, Names names);
  std::string paths_in(std::string_view text, In place);
  /// `open` is the place of the quote or the bracket before the name.
  std::string with_masked_name(std::string directive, size_t open, const Tokens& words);
  std::string directive(const Token& token);

  MaskOptions options_;
  bool has_macro_include_ = false;
  std::set<std::string> users_;
  std::set<std::string, std::less<>> roots_;
  std::set<std::string> places_;
  std::set<std::string> folders_;
  std::set<std::string> files_;
  std::set<std::string> spelt_in_macros_;
  std::map<std::string, std::string> aliases_;
  std::set<std::string> given_;  ///< The aliases themselves, so that masking twice is masking once.
};

}  // namespace clr
