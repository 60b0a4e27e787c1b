#include "replay/page/frame.hpp"

/// The files of these names in this folder, which the build embeds.
namespace clr::assets {
extern const std::string_view page_css, commands_js, value_map_js, pictures_js, steps_js;
}

namespace clr {

Markup escaped(std::string_view text, size_t longest) {
  const bool cut = text.size() > longest;
  // A character of several bytes is not cut in two.
  for (int step = 0; cut && step < 3 && longest > 0 && (text[longest] & 0xc0) == 0x80; ++step) --longest;
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  Markup result;
  for (const char letter : printable(text.substr(0, longest))) {
    const size_t special = std::string_view("&<>\"'").find(letter);
    result.html += special == std::string_view::npos ? std::string_view(&letter, 1) : entities[special];
  }
  if (cut) result.html += "&#8230;";  // XML has no name for it.
  return result;
}

Markup as_many_as_fit(size_t count, size_t budget, const std::function<Markup(size_t)>& item, const char* closing) {
  Markup result;
  size_t added = 0;
  for (; added < count && result.html.size() < budget; ++added) result += item(added);
  result.html += closing;
  return added == count ? result : result + markup(R"(<p class="note">{} more left out.</p>)", count - added);
}

Markup list_markup(const std::vector<std::string>& items, size_t budget) {
  const auto item = [&](size_t at) { return markup("<li>{}</li>", items[at]); };
  return items.empty() ? Markup() : markup("<ul>{}\n", as_many_as_fit(items.size(), budget, item, "</ul>"));
}

Markup facts_markup(const std::vector<std::vector<std::string>>& rows) {
  Markup body;
  for (const std::vector<std::string>& row : rows) body += markup("<dt>{}</dt><dd>{}</dd>", row.at(0), row.at(1));
  return markup("<dl>{}</dl>\n", body);
}

Markup table_markup(const std::vector<std::vector<std::string>>& rows, std::string_view style) {
  constexpr size_t table_budget = 100'000;
  const auto row = [&](size_t at) {
    Markup cells;
    for (const std::string& cell : rows[at]) cells += markup(at == 0 ? "<th>{}</th>" : "<td>{}</td>", cell);
    return markup("<tr>{}</tr>\n", cells);
  };
  return markup("<table class=\"{}\">{}\n", style, as_many_as_fit(rows.size(), table_budget, row, "</table>"));
}

Markup section_markup(std::string_view heading, const Markup& body) {
  return body.html.empty() ? Markup() : markup("<section>\n<h2>{}</h2>\n{}</section>\n", heading, body);
}

Markup word_markup(Tone tone, std::string_view word) {
  const char* style = tone == Tone::good ? "good" : tone == Tone::bad ? "bad" : "plain";
  if (tone == Tone::doubtful) style = "doubtful";
  return markup("<span class=\"word {}\">{}</span>", style, word);
}

Markup verdict_markup(Tone tone, std::string_view word, std::string_view sentence, std::string_view tag) {
  return markup("<{0} class=\"verdict\">{1} <span>{2}</span></{0}>\n", tag, word_markup(tone, word), sentence);
}

std::string whole_page(std::string_view title, const Markup& body) {
  const Markup script{
      formatted("{}{}{}{}", assets::commands_js, assets::value_map_js, assets::pictures_js, assets::steps_js)};
  return markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<footer>Made by clreplay {}.</footer>
<script>
{}</script>
</body>
</html>
)",
                title, Markup{std::string(assets::page_css)}, body, CLR_VERSION, script)
      .html;
}

}  // namespace clr
