#include "replay/page/frame.hpp"

#include "replay/page/assets.hpp"

namespace clr {
namespace {

constexpr size_t table_budget = 100'000;

Markup left_out(size_t count) {
  return count == 0 ? Markup() : markup(R"(<p class="note">{} more left out.</p>)", count);
}

/// Returns how many did not fit.
size_t add_while_fitting(Markup& into, size_t count, size_t budget, const std::function<Markup(size_t)>& item) {
  size_t added = 0;
  while (added < count && into.html.size() < budget) into += item(added++);
  return count - added;
}

}  // namespace

Markup escaped(std::string_view text, size_t longest) {
  const bool cut = text.size() > longest;
  // A character of several bytes is not cut in two.
  for (int step = 0; cut && step < 3 && longest > 0 && (text[longest] & 0xc0) == 0x80; ++step) --longest;
  Markup result;
  for (const char letter : printable(text.substr(0, longest))) {
    const size_t special = std::string_view("&<>\"'").find(letter);
    if (special == std::string_view::npos) {
      result.html += letter;
    } else {
      result.html += std::array{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"}[special];
    }
  }
  if (cut) result.html += "&hellip;";
  return result;
}

Markup as_many_as_fit(size_t count, size_t budget, const std::function<Markup(size_t)>& item) {
  Markup result;
  const size_t rest = add_while_fitting(result, count, budget, item);
  return result + left_out(rest);
}

Markup list_markup(const std::vector<std::string>& items, size_t budget) {
  Markup body;
  const size_t rest =
      add_while_fitting(body, items.size(), budget, [&](size_t at) { return markup("<li>{}</li>", items[at]); });
  return items.empty() ? Markup() : markup("<ul>{}</ul>{}\n", body, left_out(rest));
}

Markup facts_markup(const std::vector<std::vector<std::string>>& rows) {
  Markup body;
  for (const std::vector<std::string>& row : rows) body += markup("<dt>{}</dt><dd>{}</dd>", row.at(0), row.at(1));
  return markup("<dl>{}</dl>\n", body);
}

Markup table_markup(const std::vector<std::vector<std::string>>& rows, std::string_view style) {
  Markup body;
  const size_t rest = add_while_fitting(body, rows.size(), table_budget, [&](size_t at) {
    Markup cells;
    for (const std::string& cell : rows[at]) cells += markup(at == 0 ? "<th>{}</th>" : "<td>{}</td>", cell);
    return markup("<tr>{}</tr>\n", cells);
  });
  return markup("<table class=\"{}\">{}</table>{}\n", style, body, left_out(rest));
}

Markup section_markup(std::string_view heading, const Markup& body) {
  return body.html.empty() ? Markup() : markup("<section>\n<h2>{}</h2>\n{}</section>\n", heading, body);
}

Markup word_markup(Tone tone, std::string_view word) {
  const char* style = tone == Tone::good       ? "good"
                      : tone == Tone::doubtful ? "doubtful"
                      : tone == Tone::bad      ? "bad"
                                               : "plain";
  return markup("<span class=\"word {}\">{}</span>", style, word);
}

Markup verdict_markup(Tone tone, std::string_view word, std::string_view sentence, std::string_view tag) {
  return markup("<{0} class=\"verdict\">{1} <span>{2}</span></{0}>\n", tag, word_markup(tone, word), sentence);
}

std::string whole_page(std::string_view title, const Markup& body) {
  const Markup script{formatted("{}{}{}", assets::commands_js, assets::value_map_js, assets::pictures_js)};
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
