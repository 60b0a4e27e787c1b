#include "replay/page/sections.hpp"
#include "replay/source/tokens.hpp"

namespace clr {
namespace {

constexpr size_t lines_before = 6;
constexpr size_t lines_after = 6;
constexpr size_t lines_of_kernel = 24;
constexpr size_t widest_source_line = 400;

/// The lines of "void NAME(...) {", up to the second. Macros can hide it, and conditions can offer several.
std::vector<uint32_t> definitions_in(std::string_view text, const std::string& kernel) {
  std::vector<uint32_t> lines;
  const Tokens tokens = tokenise_into_directives(text);
  for (auto name = tokens.begin(); tokens.end() - name > 1 && lines.size() < 2; ++name) {
    if (name == tokens.begin() || *name != kernel || name[1] != "(") continue;
    const auto end = std::find_if(name, tokens.end(), [](const Token& each) { return each == "{" || each == ";"; });
    if (is_one_of(name[-1].text, {"void", ")", "kernel", "__kernel"}) && end != tokens.end() && *end == "{")
      lines.push_back(static_cast<uint32_t>(std::ranges::count(text.substr(0, name->offset), '\n') + 1));
  }
  return lines;
}

/// Generated kernels can be one enormous line, of which only the part around the caret is shown.
Markup line_markup(std::string_view text, size_t number, const std::vector<SourceLine>& marks) {
  Markup labels;
  std::optional<size_t> start;
  for (const SourceLine& mark : marks) {
    if (mark.line != number) continue;
    const size_t caret = std::min<size_t>(mark.column - std::min(mark.column, 1U), text.size());
    if (!start) start = text.size() > widest_source_line ? caret - std::min<size_t>(caret, 60) : 0;
    std::string indent = *start > 0 ? " " : "";
    for (size_t at = *start; at < caret && caret - *start < widest_source_line; ++at)
      if ((text[at] & 0xc0) != 0x80) indent += text[at] == '\t' ? '\t' : ' ';
    labels += markup("<div class=\"label\"><b></b>{}{}{}</div>", indent, mark.column > 0 ? "^ " : "", mark.label);
  }
  return markup("<div{}><b>{}</b>{}{}</div>{}", Markup{start ? " class=\"marked\"" : ""}, number,
                Markup{start > 0U ? "&hellip;" : ""}, escaped(text.substr(start.value_or(0)), widest_source_line),
                labels);
}

Markup file_markup(const ShownFile& file, std::string_view text, const std::vector<SourceLine>& marks, size_t after,
                   size_t budget) {
  const std::vector<std::string_view> lines = source_lines(text);
  const auto is_open = [&](size_t number) {
    if (marks.empty() || lines.size() <= lines_of_kernel) return number <= lines_of_kernel;
    return std::ranges::any_of(marks, [&](const SourceLine& mark) {
      return number + lines_before >= mark.line && number <= mark.line + after;
    });
  };
  const size_t share = budget / (marks.size() + 1);
  Markup body;
  for (size_t number = 1, end = 1; number <= lines.size(); number = end) {
    while (end <= lines.size() && is_open(end) == is_open(number)) ++end;
    // Of a fold that is too long, the part that is nearest to what is shown is kept.
    const bool backwards = !is_open(number) && end <= lines.size();
    std::deque<Markup> kept;
    for (size_t size = 0; kept.size() < end - number && (is_open(number) || size < share);) {
      const size_t each = backwards ? end - 1 - kept.size() : number + kept.size();
      const Markup line = line_markup(lines[each - 1], each, marks);
      size += line.html.size();
      kept.insert(backwards ? kept.begin() : kept.end(), line);
    }
    Markup run;
    for (const Markup& line : kept) run += line;
    const std::string cut = kept.size() < end - number ? formatted(" ({} of them are in this page)", kept.size()) : "";
    if (!is_open(number))
      run = markup("<details><summary>Lines {} to {}{}</summary>{}</details>", number, end - 1, cut, run);
    body += run;
  }
  const std::string& options = file.build->options;
  const Markup caption =
      markup("<b>{}</b>, built with {}", file.name.value_or(formatted("Program {}", file.build->program)),
             trimmed(options).empty() ? escaped("no options") : markup("<code>{}</code>", options));
  return markup("<figure class=\"source\"><figcaption>{}</figcaption><div class=\"code\">{}</div></figure>\n", caption,
                body);
}

}  // namespace

std::vector<std::string_view> source_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (text.ends_with('\0')) text.remove_suffix(1);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    lines.push_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  }
  return lines;
}

std::vector<ShownFile> files_of(const ProgramRef& program) {
  std::vector<ShownFile> files;
  const std::vector<ProgramRef> units = source_units(program);
  for (const ProgramRef& unit : units) {
    files.push_back({std::nullopt, &unit->creation.content, &*unit->build});
    for (const IncludedFile& file : unit->build->files) files.push_back({file.path, &file.content, &*unit->build});
    for (const auto& [name, content] : unit->headers) files.push_back({name, &content, &*unit->build});
  }
  return files;
}

Markup source_markup(const ProgramRef& program, const std::string& kernel, const std::vector<SourceLine>& lines,
                     const ChunkSource& chunks, size_t budget) {
  const std::vector<ShownFile> files = files_of(program);
  if (files.empty())
    return markup("<p class=\"note\">The trace holds program {} only in compiled form.</p>\n", program->creation.id);
  Markup result;
  std::vector<SourceLine> unplaced = lines;
  for (const ShownFile& file : files) {
    if (!lines.empty() && unplaced.empty()) break;
    const std::string text = plain_text(read_text(*file.content, chunks));
    if (const auto found = lines.empty() ? definitions_in(text, kernel) : std::vector<uint32_t>(); !found.empty()) {
      SourceLine mark{.line = found[0]};
      mark.label =
          (found.size() > 1 ? "the first of several versions of kernel " : "kernel ") + kernel + " starts here";
      return file_markup(file, text, {mark}, lines_of_kernel, budget);
    }
    const std::vector<std::string_view> held = source_lines(text);
    std::vector<SourceLine> marks;
    std::erase_if(unplaced, [&](const SourceLine& line) {
      const bool is_here = line.file == file.name && line.line - 1 < held.size() && held[line.line - 1] == line.text;
      if (is_here) marks.push_back(line);
      return is_here;
    });
    if (!marks.empty()) result += file_markup(file, text, marks, lines_after, budget * marks.size() / lines.size());
  }
  for (const SourceLine& line : unplaced)
    result += markup("<p>Line {} of {}: {}</p>\n", line.line, line.file.value_or("the program's source"), line.label);
  return !lines.empty() ? result
                        : file_markup(files[0], plain_text(read_text(*files[0].content, chunks)), {}, 0, budget);
}

}  // namespace clr
