#include "replay/scrub/mask.hpp"

#include <cctype>

#include "replay/os/console.hpp"
#include "replay/os/this_process.hpp"
#include "trace/build_options.hpp"
#include "trace/invariant.hpp"
#include "trace/limits.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t longest_user_name = 64;

bool is_path_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || code >= 0x80 || contains("_.+-@~", {&letter, 1});
}

bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
char in_lower_case(char letter) { return is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter; }
bool is_line_marker(const Tokens& words) { return words[0] == "line" || words[0].kind == TokenKind::number; }
bool takes_path(const BuildOption& option) { return option.flag == "-I" || option.flag == "-include"; }

/// A space in place of one would split an option.
std::string with_empty_comments(std::string text) {
  for (size_t at = text.find("/*"); at != std::string::npos; at = text.find("/*", at + 4)) {
    const size_t end = text.find("*/", at + 2);
    if (end == std::string::npos) break;
    text.erase(at + 2, end - at - 2);
  }
  return text;
}

}  // namespace

Mask::Mask(MaskOptions options) : options_(std::move(options)) {
  roots_ = {"home", "Users", "root", "mnt", "media", "srv", "tmp", "var", "opt", "scratch"};
  for (const std::string& word : options_.words) users_.insert(lower_case(word));
  users_.erase("");
  for (const char* variable : {"USER", "LOGNAME"}) add_user(environment_variable(variable));
  add_user(os::user_name());
}

void Mask::add_user(const std::string& name) {
  // These name nobody, and are common words in a program.
  const bool is_generic =
      is_one_of(lower_case(name), {"root", "user", "admin", "guest", "test", "build", "runner", "work", "data",
                                   "ubuntu", "debian", "docker", "nobody", "shared"});
  if (name.size() > 2 && !is_generic) users_.insert(lower_case(name));
}

void Mask::observe_path(std::string_view path, Names names) {
  expect(aliases_.empty(), "everything is observed before anything is masked");
  const std::vector<std::string> parts = split(path, '/');
  if (path.starts_with('/') && !parts.empty()) roots_.insert(parts[0]);
  for (size_t at = 0; at < parts.size(); ++at) {
    (names == Names::folder || at + 1 < parts.size() ? folders_ : files_).insert(parts[at]);
    if (at > 0 && is_one_of(parts[at - 1], {"home", "Users", "users"})) add_user(parts[at]);
  }
}

void Mask::observe_text(std::string_view text) {
  for (const std::string_view homes : {"/home/", "/Users/", "\\Users\\"}) {
    for (size_t at = text.find(homes); at != std::string_view::npos; at = text.find(homes, at + 1)) {
      std::string_view name = text.substr(at + homes.size(), longest_user_name);
      if (name.starts_with('\\')) name.remove_prefix(1);
      add_user({name.begin(), std::ranges::find_if_not(name, is_path_letter)});
    }
  }
  for (const Range found : find_paths(text, In::prose))
    observe_path(text.substr(found.begin, found.size()), Names::file);
}

void Mask::observe_macro(std::string_view text) {
  std::string rest(text);
  for (const Range found : find_paths(text, In::code)) rest.replace(found.begin, found.size(), found.size(), ' ');
  std::ranges::replace_if(rest, std::not_fn(is_path_letter), ' ');
  for (std::string& word : split(rest, ' ')) spelt_in_macros_.insert(std::move(word));
}

void Mask::observe_build(const Build& build) {
  observe_path(build.directory, Names::folder);
  for (const IncludedFile& file : build.files) observe_path(file.path, Names::file);
  for (const EmbeddedHeader& header : build.headers) observe_path(header.name, Names::file);
}

void Mask::observe_options(const std::string& options) {
  for (const BuildOption& option : parse_build_options(options)) {
    if (takes_path(option)) observe_path(unquoted(option.value), option.flag == "-I" ? Names::folder : Names::file);
    if (option.flag == "-D") observe_macro(option.value);
    observe_text(option.text());
  }
}

void Mask::observe_source(const std::string& source) {
  for (const Token& token : tokenise(source)) {
    if (token.kind == TokenKind::quoted || token.kind == TokenKind::directive) observe_text(token.text);
    const Tokens words = words_of_directive(token);
    const bool is_macro_include = is_include(words) && !is_literal_include(words);
    has_macro_include_ |= is_macro_include;
    if (is_macro_include || (words.size() > 2 && words[0] == "define"))
      observe_macro(token.text.substr(words[1].offset));
  }
}

bool is_whole_word(std::string_view text, Range word) {
  const auto at = [&](size_t place) { return place < text.size() ? text[place] : ' '; };
  const auto is_boundary = [&](size_t place) {
    const char before = at(place - 1);
    if (is_small_letter(at(place))) return !is_small_letter(before) && !is_capital(before);
    return !is_capital(at(place)) || !is_capital(before) || is_small_letter(at(place + 1));
  };
  return (is_boundary(word.begin) || at(word.begin - 2) == '\\') && is_boundary(word.end);
}

Range Mask::find_user(std::string_view text, size_t from) const {
  for (size_t at = from; at < text.size() && !users_.empty(); ++at) {
    for (auto user = users_.rbegin(); user != users_.rend(); ++user) {
      const Range word{at, at + user->size()};
      if (std::ranges::equal(text.substr(at, user->size()), *user, {}, in_lower_case) && is_whole_word(text, word))
        return word;
    }
  }
  return {};
}

// In code a slash is also a division, so there a path has to start in a known folder, or stand where no division could.
std::vector<Range> Mask::find_paths(std::string_view text, In place) const {
  std::vector<Range> paths;
  for (size_t at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    const std::string_view before = text.substr(0, at);
    const std::string_view rest = text.substr(at, limits::path_bytes.most);
    const auto follows = [&](std::string_view letters) { return at == 0 || contains(letters, before.substr(at - 1)); };
    const bool is_quoted = follows("=\"'<");
    const bool stands_free = is_quoted || follows("(,: \t\n") || before.ends_with("-I") || before.ends_with("\\n") ||
                             before.ends_with("\\t") || before.ends_with("file://");
    const auto root_end = std::find_if_not(rest.begin() + 1, rest.end(), is_path_letter);
    const bool has_root = roots_.contains(std::string_view(rest.begin() + 1, root_end));
    if (root_end == rest.begin() + 1 || (!has_root && !is_quoted && (place == In::code || !stands_free))) continue;

    size_t length =
        std::ranges::find_if(rest, [](char letter) { return letter != '/' && !is_path_letter(letter); }) - rest.begin();
    const std::vector<std::string> parts = split(rest.substr(0, length), '/');
    if (parts.size() > 1 ? !stands_free && !folders_.contains(parts[1]) && !names_user(parts[1])
                         : !stands_free || !has_root || !folders_.contains(parts[0]))
      continue;
    // A name with a space in it goes on to the closing quote.
    if (const size_t close = rest.find_first_of("\"\\\n%", length); follows("\"") && close != std::string_view::npos) {
      const std::string last = split(rest.substr(0, close), '/').back();
      if (contains(rest.substr(length, close - length), "/") || folders_.contains(last) || files_.contains(last))
        length = close;
    }
    paths.push_back({at, at + length});
    at += length - 1;
  }
  return paths;
}

std::string Mask::part(const std::string& name, Names names) {
  const bool is_folder = names == Names::folder || folders_.contains(name);
  const bool is_needed = has_macro_include_ && (!is_folder || spelt_in_macros_.contains(name));
  if (name.empty() || name == "." || name == ".." || given_.contains(name) ||
      (!names_user(name) && (is_needed || (!is_folder && !options_.hides_files))))
    return name;
  const auto [alias, is_new] = aliases_.try_emplace(name);
  const size_t dot = name.rfind('.');
  const bool has_extension = !is_folder && dot != std::string::npos &&
                             is_one_of(name.substr(dot), {".h", ".hpp", ".cl", ".clh", ".c", ".inc"});
  for (std::string suffix;
       is_new && (alias->second.empty() || folders_.contains(alias->second) || files_.contains(alias->second));
       suffix += "_")
    alias->second = formatted("{}_{}{}{}", is_folder ? "folder" : "file", aliases_.size(), suffix,
                              has_extension ? name.substr(dot) : "");
  return *given_.insert(alias->second).first;
}

std::string Mask::path(std::string_view path) {
  const std::vector<std::string> parts = split(path, '/');
  if (path.starts_with('/') && parts.size() > 1 && !parts[1].starts_with("folder_"))
    places_.insert("/" + parts[0] + "/" + parts[1]);
  std::string result;
  for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    result += part(std::string(path.substr(0, slash)), Names::folder) + "/";
    path.remove_prefix(slash + 1);
  }
  return result + part(std::string(path), Names::file);
}

std::string Mask::paths_in(std::string_view text, In place) {
  Tokens paths;
  for (const Range found : find_paths(text, place))
    paths.push_back({TokenKind::word, std::string(text.substr(found.begin, found.size())), found.begin});
  return respelt(text, paths, [&](const Token& each) { return path(each.text); });
}

std::string Mask::text(std::string_view prose) {
  const std::string placeless = paths_in(prose, In::prose);
  Tokens names;
  for (Range found = find_user(placeless, 0); found.size() > 0; found = find_user(placeless, found.end))
    names.push_back({TokenKind::word, placeless.substr(found.begin, found.size()), found.begin});
  return respelt(placeless, names, [](const Token&) { return std::string("user"); });
}

std::string Mask::options(const std::string& options) {
  std::vector<BuildOption> all = parse_build_options(options);
  for (BuildOption& option : all) {
    if (takes_path(option)) {
      option.value = path(unquoted(option.value));
      if (contains(option.value, " ")) option.value = '"' + option.value + '"';
    } else if (option.flag == "-D" || option.flag == "-U") {
      // Its words are identifiers, which are renamed wherever they are used.
      option.value = with_empty_comments(paths_in(option.value, In::code));
    } else {
      option = {text(option.flag), text(option.value)};
    }
  }
  return options_text(all);
}

std::string Mask::with_masked_name(std::string directive, size_t open, const Tokens& words) {
  const size_t close = std::min(directive.find(directive[open] == '<' ? '>' : '"', open + 1), directive.size());
  const std::string name = directive.substr(open + 1, close - open - 1);
  // What the recording did not find may be a header of some compiler's own.
  const bool is_compilers = !is_line_marker(words) && !name.starts_with('/') &&
                            !files_.contains(name.substr(name.rfind('/') + 1)) &&
                            (directive[open] == '<' || !contains(name, "/")) && !names_user(name);
  return is_compilers ? directive : directive.replace(open + 1, name.size(), path(name));
}

std::string Mask::directive(const Token& token) {
  const Tokens words = words_of_directive(token);
  if (words.empty()) return token.text;
  if (is_literal_include(words)) return with_masked_name(token.text, words[1].offset, words);
  const size_t quote = token.text.find('"');
  if (is_line_marker(words) && quote != std::string::npos) return with_masked_name(token.text, quote, words);
  if (is_one_of(words[0].text, {"error", "warning"})) return text(token.text);
  if (std::ranges::any_of(words, [](const Token& word) { return word.text.starts_with("__has_include"); })) {
    std::string result = token.text;
    for (size_t at = words.size(); at-- > 2;) {
      if (words[at - 2].text.starts_with("__has_include") && contains("<\"", words[at].text.substr(0, 1)))
        result = with_masked_name(result, words[at].offset, words);
    }
    return result;
  }
  if (options_.keeps_strings && !has_macro_include_) return token.text;
  const Token placeless{token.kind, paths_in(token.text, In::code)};
  return respelt(placeless.text, words_of_directive(placeless), [&](const Token& word) {
    return word.kind == TokenKind::quoted && !options_.keeps_strings ? text(word.text) : word.text;
  });
}

std::string Mask::source(const std::string& source) {
  return respelt(source, tokenise(source), [&](const Token& token) {
    if (token.kind == TokenKind::directive) return directive(token);
    return token.kind == TokenKind::quoted && !options_.keeps_strings ? text(token.text) : token.text;
  });
}

std::set<std::string> Mask::words_in_macro_includes() const {
  std::set<std::string> words;
  if (!has_macro_include_) return words;
  std::set<std::string> names = files_;
  std::ranges::set_intersection(folders_, spelt_in_macros_, std::inserter(names, names.end()));
  for (const auto& [name, alias] : aliases_) names.insert(alias);
  for (const std::string& name : names) {
    for (const Token& token : tokenise(name)) words.insert(token.text);
  }
  return words;
}

}  // namespace clr
