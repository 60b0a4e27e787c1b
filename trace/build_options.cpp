#include "trace/build_options.hpp"

#include <array>
#include <cctype>

#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::array<std::string_view, 3> joinable_flags{"-D", "-U", "-I"};
constexpr std::array<std::string_view, 5> flags_with_values{"-include", "-x", "-s", "-Xclang", "-mllvm"};

std::vector<std::string> words_of(std::string_view options) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t at = 0; at < options.size(); ++at) {
    const char letter = options[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      if (!words.back().empty()) words.emplace_back();
      continue;
    }
    words.back() += letter;
    if (letter == '\\' && at + 1 < options.size()) {
      words.back() += options[++at];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'') && options.find(letter, at + 1) != std::string::npos) {
      quote = letter;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

std::string BuildOption::macro_name() const {
  const std::string definition = unquoted(value);
  return definition.substr(0, definition.find_first_of("=("));
}

std::string BuildOption::text() const { return value.empty() ? flag : flag + " " + value; }

std::vector<BuildOption> parse_build_options(std::string_view options) {
  const std::vector<std::string> words = words_of(options);
  std::vector<BuildOption> parsed;
  for (size_t at = 0; at < words.size(); ++at) {
    BuildOption option{words[at], {}};
    bool takes_value = false;
    for (const std::string_view flag : flags_with_values) takes_value |= words[at] == flag;
    for (const std::string_view flag : joinable_flags) {
      if (!words[at].starts_with(flag)) continue;
      option = {std::string(flag), words[at].substr(flag.size())};
      takes_value = option.value.empty();
    }
    if (takes_value && at + 1 < words.size()) option.value = words[++at];
    parsed.push_back(std::move(option));
  }
  return parsed;
}

std::string options_text(const std::vector<BuildOption>& options) {
  std::vector<std::string> texts;
  texts.reserve(options.size());
  for (const BuildOption& option : options) texts.push_back(option.text());
  return joined(texts, " ");
}

std::string language_standard(std::string_view options) {
  constexpr std::string_view flag = "-cl-std=";
  std::string standard;
  for (const BuildOption& option : parse_build_options(options)) {
    if (option.flag.starts_with(flag)) standard = option.flag.substr(flag.size());
  }
  return standard;
}

std::string unquoted(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && (text[at + 1] == '"' || text[at + 1] == ' ')) {
      result += text[++at];
    } else if (text[at] != '"') {
      result += text[at];
    }
  }
  return result;
}

}  // namespace clr
