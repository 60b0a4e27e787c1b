#include "replay/export/language.hpp"

#include "replay/source/tokens.hpp"
#include "trace/text.hpp"

namespace clr::repro {

std::string filled_in(std::string_view pattern, const Words& arguments, const std::map<char, std::string>& letters) {
  std::string result;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '$') {
      result += pattern[at];
    } else {
      const char key = pattern.at(++at);
      result += key >= '0' && key <= '9' ? arguments.at(key - '0') : letters.at(key);
    }
  }
  return result;
}

std::string wrapped(const Words& items, std::string_view indent) {
  constexpr size_t width = 110;
  std::string result;
  size_t column = width;
  for (const std::string& item : items) {
    const bool breaks = column + item.size() + 2 > width;
    if (!result.empty()) result += breaks ? ",\n" : ", ";
    if (breaks) result += indent;
    column = (breaks ? indent.size() : column + 2) + item.size();
    result += item;
  }
  return result;
}

std::vector<Section> sections_of(std::string_view runtime, std::string_view marker) {
  const std::string opening = "\n" + std::string(marker);
  std::vector<Section> sections;
  for (size_t at = runtime.find(opening); at != std::string::npos;) {
    const size_t names = at + opening.size();
    const size_t body = runtime.find('\n', names);
    at = runtime.find(opening, body);
    sections.push_back({split(runtime.substr(names, body - names), ' '),
                        std::string(trimmed(runtime.substr(body, at - body))) + "\n"});
  }
  return sections;
}

std::vector<std::string> sections_used(const std::vector<Section>& sections, std::string_view code) {
  std::set<std::string> used;
  // Python is near enough to C for this, as long as no helper's name follows "//" in a line.
  const auto add_words_of = [&](std::string_view text) {
    for (const Token& token : tokenise_into_directives(text)) used.insert(token.text);
  };
  add_words_of(code);
  std::vector<std::string> texts;
  for (auto section = sections.rbegin(); section != sections.rend(); ++section) {
    const auto is_used = [&](const std::string& name) { return used.contains(name); };
    if (std::none_of(section->names.begin(), section->names.end(), is_used)) continue;
    add_words_of(section->text);
    texts.insert(texts.begin(), section->text);
  }
  return texts;
}

}  // namespace clr::repro
