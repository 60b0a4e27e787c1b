// The parsers of text.

#include <filesystem>

#include "layer/includes.hpp"
#include "replay/archive/formats.hpp"
#include "replay/archive/sidecar.hpp"
#include "replay/checks/arithmetic.hpp"
#include "replay/run/oclgrind_log.hpp"
#include "replay/sandbox/plug_ins.hpp"
#include "replay/sandbox/source_reader.hpp"
#include "replay/scrub/mask.hpp"
#include "replay/scrub/renaming.hpp"
#include "replay/scrub/spirv.hpp"
#include "replay/source/staging.hpp"
#include "replay/source/tokens.hpp"
#include "replay/text/terminal.hpp"
#include "tests/fuzz/targets.hpp"
#include "trace/text.hpp"

namespace clr::fuzz {
namespace {

/// The input is this many texts, with "\1" between them.
std::vector<std::string> texts_of(ByteSpan input, size_t count) {
  std::vector<std::string> texts(1);
  for (const char letter : chars_of(input)) {
    if (letter == '\1' && texts.size() < count) {
      texts.emplace_back();
    } else {
      texts.back() += letter;
    }
  }
  texts.resize(count);
  return texts;
}

size_t lines_in(std::string_view text) { return std::count(text.begin(), text.end(), '\n'); }

}  // namespace

void options(ByteSpan input) {
  const std::vector<std::string> texts = texts_of(input, 3);
  for (const BuildOption& option : parse_build_options(texts[0])) option.macro_name();
  plug_in_option(texts[0]);
  Step step(1, Build{.options = texts[0]});
  Remarks remarks;
  std::set<std::string> dropped;
  adapt_to_device({{.platform = "recorded"}}, Device(), remarks)(step);
  change_flags({texts[1], texts[2]}, dropped)(step);

  Mask mask({.words = {"alice"}, .hides_files = true});
  mask.observe_options(texts[0]);
  Renaming renaming;
  renaming.observe_options(texts[0]);
  renaming.decide([](const std::string&) { return true; });
  renaming.options(mask.options(texts[0]));
}

void includes(ByteSpan input) {
  const std::vector<std::string> texts = texts_of(input, 5);
  const ScratchFolder folder;
  stage_file(folder.path(), "a.h", texts[2]);
  stage_file(folder.path(), "sub/b.h", texts[3]);
  layer::Includes found;
  with_files_only({folder.path()},
                  [&] { found = layer::find_includes({texts[0]}, texts[1] + " -I " + folder.path()); });

  // The other way: the files laid out again, with a path of the input's choosing.
  if (texts[1].find('\0') != std::string::npos || texts[4].find('\0') != std::string::npos) return;
  Build build{.options = texts[1], .files = {{texts[4] + "/c.h", {}}}, .directory = texts[4]};
  for (const auto& [path, content] : found.files) build.files.push_back({path, Blob::holding(bytes_of(content))});
  const ScratchFolder outer;
  try {
    stage_build(build, ChunkSources({}), outer.file("inner")).program_text(texts[0]);
  } catch (const std::filesystem::filesystem_error&) {
    return;
  }
  for (const auto& entry : std::filesystem::directory_iterator(outer.path()))
    expect(entry.path().filename() == "inner", "no path leads out of the scratch folder");
}

void checker(ByteSpan input) {
  for (const Fault& fault : read_oclgrind_log(chars_of(input)).faults)
    expect(!fault.incidents.empty(), "every fault has an incident");
  arithmetic_faults(chars_of(input));
  expect(printable(chars_of(input)).find('\033') == std::string::npos, "no escape sequence reaches the terminal");
}

void source(ByteSpan input) {
  const std::string_view text = chars_of(input);
  Tokens tokens = tokenise(text);
  laid_out(tokens);
  respace(tokens);
  expect(lines_in(without_comments(text)) == lines_in(text), "every line keeps its number");

  const std::string bare = bare_source(text);
  Mask mask({.words = {"alice"}, .hides_files = true});
  mask.observe_source(bare);
  const std::string masked = mask.source(bare);
  Renaming renaming;
  renaming.observe_source(masked);
  renaming.decide([](const std::string&) { return true; });
  renaming.source(masked);
  renaming.words(masked);
  without_debug_text(input, [&](std::string_view string) { return mask.text(string); });
}

void archive(ByteSpan input) {
  const std::string text(chars_of(input));
  if (!text.starts_with('{')) return void(sidecar_text(parse_sidecar(text, "input.toml")));
  const ArchiveReport report = merge_reports({{"input.json", parse_archive_json(text, "input.json")}});
  archive_junit(report);
  archive_page(report);
  archive_json(report);
}

}  // namespace clr::fuzz
