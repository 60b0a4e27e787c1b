#pragma once

// What every page shares: escaping, tables, the style, and a frame that needs no network.

#include <functional>

#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {

/// HTML that is ready for the page. Any other text is escaped on its way in.
struct Markup {
  std::string html;

  void operator+=(const Markup& more) { html += more.html; }
  Markup operator+(const Markup& more) const { return {html + more.html}; }
};

/// Good between tags and in a quoted attribute. Control characters are spelt out, and text beyond `longest` bytes is
/// cut.
Markup escaped(std::string_view text, size_t longest = 2000);
inline Markup escaped(Markup ready) { return ready; }
inline Markup escaped(uint64_t number) { return {std::to_string(number)}; }

/// Fills each {} of the pattern with an argument, escaped.
template <class... Args>
Markup markup(const char* pattern, const Args&... arguments) {
  const auto fill = [&](const auto&... html) { return formatted_from(pattern, fmt::make_format_args(html...)); };
  return {fill(escaped(arguments).html...)};
}

/// item(0), item(1) and so on, while they fit in `budget` bytes; then `closing`, and a paragraph that counts the rest.
Markup as_many_as_fit(size_t count, size_t budget, const std::function<Markup(size_t)>& item, const char* closing = "");
Markup list_markup(const std::vector<std::string>& items, size_t budget = 20'000);
/// Rows of a name and a value.
Markup facts_markup(const std::vector<std::vector<std::string>>& rows);
/// The first row is the heading. With the style "figures", all columns but the first are set as numbers.
Markup table_markup(const std::vector<std::vector<std::string>>& rows, std::string_view style = "");
/// Nothing if the body is empty.
Markup section_markup(std::string_view heading, const Markup& body);

Markup word_markup(Tone tone, std::string_view word);
/// The first thing on a page: one word, and one sentence.
Markup verdict_markup(Tone tone, std::string_view word, std::string_view sentence, std::string_view tag = "h1");
std::string whole_page(std::string_view title, const Markup& body);

}  // namespace clr
