#include "replay/sandbox/plug_ins.hpp"

#include <algorithm>
#include <cctype>

#include "trace/text.hpp"

namespace clr {
namespace {

bool loads_code(std::string_view word) {
  if (word.starts_with('@')) return true;
  if (!word.starts_with('-')) return false;
  word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
  return word == "load" || word.starts_with("load-") || word.starts_with("config") || contains(word, "plugin");
}

}  // namespace

std::string plug_in_option(std::string_view options) {
  std::string text(options);
  std::erase_if(text, [](char letter) { return letter == '"' || letter == '\'' || letter == '\\'; });
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isspace(letter) != 0; }, ' ');
  for (const std::string& word : split(text, ' ')) {
    // A replay puts a space after these flags, which makes a word of the rest.
    const bool is_joined = word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I");
    std::string parts = word.substr(is_joined ? 2 : 0);
    if (!parts.starts_with('-') && !parts.starts_with('@')) continue;
    // As in -Wp,-load,x.so and -mllvm=-load=x.so.
    std::ranges::replace(parts, '=', ',');
    if (std::ranges::any_of(split(parts, ','), loads_code)) return word;
  }
  return {};
}

}  // namespace clr
