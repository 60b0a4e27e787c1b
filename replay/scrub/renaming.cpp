#include "replay/scrub/renaming.hpp"

#include <cctype>
#include <unordered_set>

#include "replay/source/libclang.hpp"
#include "replay/source/value_type.hpp"
#include "trace/build_options.hpp"
#include "trace/invariant.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::string_view keywords =
    "asm auto bool break case char const constant continue default defined do double else enum extern false float for "
    "generic global goto half if inline int kernel local long main pipe private read_only read_write register restrict "
    "return short signed sizeof static struct switch true typedef typeof uniform union unsigned vec_step void volatile "
    "while write_only lo hi even odd printf to_global to_local to_private read_pipe write_pipe reserve_read_pipe "
    "reserve_write_pipe commit_read_pipe commit_write_pipe get_pipe_num_packets get_pipe_max_packets enqueue_kernel "
    "get_kernel_work_group_size get_kernel_preferred_work_group_size_multiple kernel_exec size_t ptrdiff_t sampler_t "
    "event_t clk_event_t queue_t reserve_id_t NULL FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF "
    // Attributes, which a macro can carry far from their __attribute__.
    "aligned always_inline annotate cold convergent endian ext_vector_type flatten hot max_work_group_size may_alias "
    "noduplicate noinline nosvm nounroll opencl_unroll_hint optnone overloadable packed pure reqd_work_group_size "
    "unroll unused used vec_type_hint vector_size weak work_group_size_hint amdgpu_flat_work_group_size "
    "amdgpu_waves_per_eu";

std::unordered_set<std::string> built_in_words() {
  const std::vector<std::string> listed = split(keywords, ' ');
  std::unordered_set<std::string> words(listed.begin(), listed.end());
  if (libclang() == nullptr) return words;
  for (const char* header : {"/include/opencl-c-base.h", "/include/opencl-c.h"}) {
    const Tokens tokens = tokenise(read_whole_file(libclang()->resource_folder + header).value_or(""));
    // The names of parameters and fields are free for a program to use.
    int parentheses = 0;
    for (const Token& token : tokens) {
      parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
      if (token.kind == TokenKind::word && (parentheses <= 0 || token.text.ends_with("_t"))) words.insert(token.text);
      const Tokens directive = words_of_directive(token);
      if (directive.size() > 1 && directive[0] == "define") words.insert(directive[1].text);
    }
  }
  return words;
}

bool is_swizzle(std::string_view word) {
  const auto is_made_of = [&](size_t from, const char* set) { return word.find_first_not_of(set, from) == word.npos; };
  if (word.size() <= 4 && (is_made_of(0, "xyzw") || is_made_of(0, "rgba"))) return true;
  return word.size() > 1 && (word[0] == 's' || word[0] == 'S') && is_made_of(1, "0123456789abcdefABCDEF");
}

/// Whether the word means something to OpenCL C or to a vendor's compiler. The built-in functions, types and constants
/// are those of libclang's headers, and are not known without it.
bool is_reserved_word(const std::string& word) {
  static const std::unordered_set<std::string> built_in = built_in_words();
  for (const char* prefix : {"__", "cl_", "CL_", "CLK_", "intel_", "amd_", "arm_", "qcom_", "img_", "_Pragma", "_Bool",
                             "_Atomic", "_Static_assert", "_Generic", "_Align", "_Noreturn", "_Float"}) {
    if (word.starts_with(prefix)) return true;
  }
  return built_in.contains(word) || is_swizzle(word) || built_in_type(word) ||
         (word.ends_with("_t") && word.starts_with("image")) ||
         (word.starts_with("atomic_") && built_in_type(word.substr(7)));
}

/// The tokens of a -D value, at their places in it. Plain quotes only group, and escaped ones make a string.
Tokens definition_tokens(std::string value) {
  for (size_t at = 0; at < value.size(); ++at) {
    const bool escapes = value[at] == '\\';
    if (escapes || value[at] == '"') value[at] = ' ';
    at += escapes ? 1 : 0;
  }
  return words_of_directive({TokenKind::directive, "#" + value});
}

/// For each "(", the place of the token after its ")".
std::vector<size_t> ends_of_parentheses(const Tokens& tokens) {
  std::vector<size_t> ends(tokens.size(), tokens.size());
  std::vector<size_t> open;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "(") open.push_back(at);
    if (tokens[at] != ")" || open.empty()) continue;
    ends[open.back()] = at + 1;
    open.pop_back();
  }
  return ends;
}

bool is_made_of_pieces(const std::string& word, const std::set<std::string>& pieces) {
  constexpr size_t longest_tried = 256;
  if (word.size() > longest_tried) return !pieces.empty();
  std::vector<bool> reached(word.size() + 1);
  reached[0] = true;
  for (size_t begin = 0; begin < word.size(); ++begin) {
    if (!reached[begin]) continue;
    if (std::isdigit(static_cast<unsigned char>(word[begin])) != 0) reached[begin + 1] = true;
    for (size_t end = begin + 1; end <= word.size(); ++end) {
      if (pieces.contains(word.substr(begin, end - begin))) reached[end] = true;
    }
  }
  return reached.back();
}

}  // namespace

void Renaming::observe_code(Tokens tokens) {
  expect(names_.empty(), "everything is observed before names are decided");
  const std::vector<size_t> ends = ends_of_parentheses(tokens);
  const auto is = [&](size_t at, std::initializer_list<std::string_view> words) {
    return at < tokens.size() && is_one_of(tokens[at].text, words);
  };
  size_t attributes_end = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string& word = tokens[at].text;
    if (word == "_Pragma" && at + 2 < tokens.size()) {
      for (const Token& quoted : tokenise(tokens[at + 2].text.substr(1))) keep(quoted.text);
    }
    // An operand of inline assembly.
    if (tokens[at].kind == TokenKind::quoted && contains(word, "%[")) {
      const Tokens inside = tokenise(word.substr(1));
      for (size_t each = 1; each < inside.size(); ++each) {
        if (inside[each - 1] == "[") keep(inside[each].text);
      }
    }
    if (tokens[at].kind != TokenKind::word) continue;
    seen_.insert(word);
    if (word.starts_with("__attribute") && is(at + 1, {"("})) attributes_end = ends[at + 1];
    if (at < attributes_end) kept_unless_defined_.insert(word);
    // A function that is only ever called is the compiler's.
    const bool follows_type =
        at > 0 && tokens[at - 1].kind == TokenKind::word && !is(at - 1, {"return", "else", "do", "case"});
    const bool is_called = is(at + 1, {"("}) && !follows_type && !is(ends[at + 1], {"{", "__attribute__"});
    // So may be a word that a macro merely stands for.
    if (!is_called && tokens.size() > 1 && is_own_.insert(word).second) own_.push_back(word);
  }
  code_.push_back(std::move(tokens));
}

void Renaming::observe_directive(const Tokens& words) {
  if (words.size() < 2 || is_literal_include(words) || is_one_of(words[0].text, {"error", "warning", "line"})) return;
  if (words[0] == "define" && words[1].kind == TokenKind::word) {
    if (is_own_.insert(words[1].text).second) own_.push_back(words[1].text);
    seen_.insert(words[1].text);
    bodies_.emplace(words[1].text, code_.size());
    return observe_code({words.begin() + 2, words.end()});
  }
  const bool is_condition = is_one_of(words[0].text, {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef"});
  for (size_t at = 1; at < words.size(); ++at) {
    kept_unless_defined_.insert(words[at].text);
    if (is_condition && words[at].kind == TokenKind::word) tested_.insert(words[at].text);
  }
  code_.emplace_back(words.begin() + 1, words.end());
}

void Renaming::observe_source(const std::string& source) {
  Tokens code = tokenise(source);
  for (const Token& token : code) observe_directive(words_of_directive(token));
  std::erase_if(code, [](const Token& token) { return token.kind == TokenKind::directive; });
  observe_code(std::move(code));
}

void Renaming::observe_options(const std::string& options) {
  for (const BuildOption& option : parse_build_options(options)) {
    if (option.flag != "-D") continue;
    Tokens words = definition_tokens(option.value);
    words.insert(words.begin(), {TokenKind::word, "define"});
    observe_directive(words);
  }
}

/// Those that paste or quote an argument, themselves or through another.
std::set<std::string> Renaming::gluing_macros() const {
  std::multimap<std::string_view, const std::string*> users;
  for (const auto& [name, body] : bodies_) {
    for (const Token& token : code_[body]) users.emplace(token.text, &name);
  }
  std::set<std::string> gluing;
  for (std::vector<std::string_view> open{"#"}; !open.empty();) {
    const auto [first, last] = users.equal_range(open.back());
    open.pop_back();
    for (auto user = first; user != last; ++user) {
      if (gluing.insert(*user->second).second) open.push_back(*user->second);
    }
  }
  return gluing;
}

/// Every token that may become part of another, or of a string.
std::set<std::string> Renaming::pieces() const {
  const std::set<std::string> gluing = gluing_macros();
  std::set<std::string> found;
  std::vector<std::string> open;
  const auto add = [&](const Token& token) {
    const bool can_be_pasted = token.kind == TokenKind::word || token.kind == TokenKind::number;
    if (can_be_pasted && found.insert(token.text).second) open.push_back(token.text);
  };
  for (const Tokens& tokens : code_) {
    const std::vector<size_t> ends = ends_of_parentheses(tokens);
    size_t arguments_end = 0;
    std::vector<size_t> calls;
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool has_next = at + 1 < tokens.size();
      while (!calls.empty() && ends[calls.back() + 1] <= at) calls.pop_back();
      if (has_next && tokens[at + 1] == "(") {
        calls.push_back(at);
      } else if (gluing.contains(tokens[at].text) && !calls.empty()) {
        // The macro that is given it may apply it to anything that it holds, or is given.
        add(tokens[calls.back()]);
        for (size_t each = std::max(calls.back(), arguments_end); each < at; ++each) add(tokens[each]);
        arguments_end = std::max(arguments_end, ends[calls.back() + 1]);
      }
      if (at < arguments_end || (at > 0 && tokens[at - 1] == "#") || (has_next && tokens[at + 1] == "#"))
        add(tokens[at]);
      if (has_next && tokens[at + 1] == "(" && gluing.contains(tokens[at].text))
        arguments_end = std::max(arguments_end, ends[at + 1]);
    }
  }
  while (!open.empty()) {
    const auto [first, last] = bodies_.equal_range(open.back());
    open.pop_back();
    for (auto body = first; body != last; ++body) std::ranges::for_each(code_[body->second], add);
  }
  return found;
}

void Renaming::decide(const std::function<bool(const std::string&)>& is_wanted) {
  const std::set<std::string> glued = pieces();
  size_t number = 0;
  for (const std::string& word : own_) {
    const bool may_be_compilers = kept_unless_defined_.contains(word) && !bodies_.contains(word);
    if (!is_wanted(word) || kept_.contains(word) || may_be_compilers || is_reserved_word(word)) continue;
    if (is_made_of_pieces(word, glued)) {
      pasted_.insert(word);
      continue;
    }
    std::string& name = names_[word];
    while (name.empty() || seen_.contains(name) || kept_unless_defined_.contains(name) || kept_.contains(name))
      name = formatted("name{}", ++number);
  }
  std::erase_if(tested_,
                [&](auto& word) { return bodies_.contains(word) || !is_wanted(word) || is_reserved_word(word); });
  code_.clear();
}

std::string Renaming::respell(const Token& token) const {
  const auto name = token.kind == TokenKind::word ? names_.find(token.text) : names_.end();
  return name != names_.end() ? name->second : token.text;
}

std::string Renaming::source(const std::string& source) const {
  return respelt(source, tokenise(source), [&](const Token& token) {
    if (token.kind != TokenKind::directive) return respell(token);
    Tokens words = words_of_directive(token);
    if (words.empty() || is_literal_include(words)) return token.text;
    words.erase(words.begin());
    return respelt(token.text, words, [&](const Token& word) { return respell(word); });
  });
}

std::string Renaming::options(const std::string& options) const {
  std::vector<BuildOption> all = parse_build_options(options);
  for (BuildOption& option : all) {
    if (option.flag != "-D" && option.flag != "-U") continue;
    Tokens words = definition_tokens(option.value);
    std::erase_if(words, [](const Token& word) { return word.kind != TokenKind::word; });
    option.value = respelt("#" + option.value, words, [&](const Token& word) { return respell(word); }).substr(1);
  }
  return options_text(all);
}

std::string Renaming::words(const std::string& text) const {
  std::string plain = text;
  for (const char sign : {'"', '\'', '/', '#'}) std::ranges::replace(plain, sign, ' ');
  return respelt(text, tokenise(plain), [&](const Token& word) { return respell(word); });
}

}  // namespace clr
