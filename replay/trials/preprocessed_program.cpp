#include "replay/trials/preprocessed_program.hpp"

#include <filesystem>

#include "replay/run/preprocess.hpp"
#include "trace/descriptions.hpp"
#include "trace/numbers.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Path = std::filesystem::path;

std::string line_of(std::string_view text, uint32_t number) {
  for (; number > 1 && text.find('\n') != std::string::npos; --number) text.remove_prefix(text.find('\n') + 1);
  return number == 1 ? std::string(text.substr(0, text.find_first_of("\r\n"))) : "";
}

/// A compiler knows a file by the path that led to it in the mirror: from the working directory, or from the root.
bool is_file(const Build& build, const std::string& recorded, const std::string& reported) {
  const size_t link = reported.rfind(".folder-");
  const bool through_link = link != std::string::npos &&
                            recorded.ends_with(reported.substr(std::min(reported.find('/', link), reported.size())));
  const std::string path = (Path(build.directory) / reported).lexically_normal().generic_string();
  const bool through_root = Path(reported).has_root_directory() || reported.starts_with("files-");
  return through_link || path == recorded || (through_root && path.ends_with(recorded));
}

/// A marker can stand in the middle of an expression, and the C preprocessor leaves the macros in a pragma as they are.
/// Blanking those leaves every offset as it is.
std::string parsable(std::string text) {
  for (const Token& token : tokenise(text)) {
    const Tokens words = words_of_directive(token);
    const bool unrolls = words.size() > 2 && words[0] == "pragma" && words[1] == "unroll";
    const auto is_name = [](const Token& word) { return word.kind == TokenKind::word; };
    if (is_line_marker(token) || (unrolls && std::any_of(words.begin() + 2, words.end(), is_name)))
      text.replace(token.offset, token.text.size(), token.text.size(), ' ');
  }
  return text;
}

/// Probes are OpenCL C 1.2, which takes all that the versions before it do, and they raise warnings.
Build for_probes(const Build& recorded) {
  Build build = without_preprocessing(recorded);
  std::vector<BuildOption> options = parse_build_options(build.options);
  std::erase_if(options, [](const BuildOption& each) {
    return is_one_of(each.flag, {"-Werror", "-cl-std=CL1.0", "-cl-std=CL1.1"});
  });
  build.options = options_text(options);
  return build;
}

}  // namespace

SourcePlace in_users_files(const SourcePlace& reported, const std::vector<ProgramRef>& units, const std::string& kernel,
                           const ChunkSource& chunks) {
  const auto in = [&](std::optional<std::string> file, const Blob& content) {
    return SourcePlace{std::move(file), reported.line, reported.column,
                       line_of(plain_text(read_text(content, chunks)), reported.line)};
  };
  const std::string name = Path(reported.file.value_or("input.cl")).filename().string();
  if (name == "input.cl" || name == ".program.cl") {
    SourcePlace best{std::nullopt, reported.line, reported.column};
    for (const ProgramRef& unit : units) {
      const SourcePlace place = in(std::nullopt, unit->creation.content);
      if (units.size() == 1 || trimmed(place.text) == reported.text) return place;
      if (best.text.empty() &&
          std::ranges::count(tokenise(read_text(unit->creation.content, chunks)), kernel, &Token::text) > 0)
        best = place;
    }
    return best;
  }
  for (const ProgramRef& unit : units) {
    for (const IncludedFile& file : unit->build->files) {
      if (is_file(*unit->build, file.path, *reported.file)) return in(file.path, file.content);
    }
    for (const auto& [header, content] : unit->headers) {
      if (reported.file->ends_with(header)) return in(header, content);
    }
  }
  return {reported.file, reported.line, reported.column};
}

PreprocessedProgram::PreprocessedProgram(ProgramRef program, const BenchContext& benches, const Configuration& compiler)
    : program_(std::move(program)), chunks_(benches.pool) {
  const SyntaxOptions options{.with_types = true,
                              .address_bits = limit_of(compiler.target.device, CL_DEVICE_ADDRESS_BITS)};
  for (const ProgramRef& unit : source_units(program_)) {
    std::string text = preprocessed(*unit, benches, compiler);
    std::optional<Syntax> syntax = parse_syntax(parsable(text), for_probes(*unit->build).options, options);
    if (!syntax) throw Error("libclang is not installed");
    if (syntax->nodes.empty() && syntax->has_errors) throw Error("libclang cannot parse it");
    units_.push_back({unit, std::move(text), std::move(*syntax)});
  }
}

ProgramRef PreprocessedProgram::version_of(const ProgramRef& program, const Rewriting& rewriting) const {
  ProgramInfo version = *program;
  version.built_at = 0;
  for (ProgramRef& input : version.inputs) input = version_of(input, rewriting);
  const auto unit = std::ranges::find(units_, program, &Unit::program);
  if (unit == units_.end())
    return version.inputs == program->inputs ? program : std::make_shared<const ProgramInfo>(std::move(version));
  const std::optional<std::string> source = rewriting(unit - units_.begin());
  if (!source) return program;
  version.creation.content = Blob::holding(bytes_of(*source));
  version.build = for_probes(*program->build);
  return std::make_shared<const ProgramInfo>(std::move(version));
}

SourcePlace PreprocessedProgram::place_of(size_t index, size_t offset) const {
  const Unit& unit = units_[index];
  offset = std::min(offset, unit.text.size());
  SourcePlace place{.line = 1};
  size_t counted_from = 0;
  for (const Token& token : tokenise(std::string_view(unit.text).substr(0, offset))) {
    if (!is_line_marker(token)) continue;
    const Tokens words = words_of_directive(token);
    // A marker gives the number of the line after it.
    place = {unquoted(words[1].text), static_cast<uint32_t>(whole_number(words[0].text).value_or(1) - 1)};
    counted_from = token.offset;
  }
  place.line += static_cast<uint32_t>(std::count(&unit.text[counted_from], &unit.text[offset], '\n'));
  place = in_users_files(place, {unit.program}, "", chunks_);

  // Macros move the columns, so the token is found by its rank among its like on the line.
  const size_t start = unit.text.rfind('\n', offset) + 1;
  const Tokens line = tokenise(unit.text.substr(start, unit.text.find('\n', offset) - start));
  const auto sign = std::ranges::find(line, offset - start, &Token::offset);
  if (sign == line.end()) return place;
  Tokens written = tokenise(place.text);
  std::erase_if(written, [&](const Token& token) { return token.text != sign->text; });
  const bool is_spelt_out = std::ranges::count(line, sign->text, &Token::text) == std::ssize(written);
  const size_t column = is_spelt_out ? written[std::ranges::count(line.begin(), sign, sign->text, &Token::text)].offset
                                     : place.text.find_first_not_of(" \t");
  place.column = static_cast<uint32_t>(column + 1);
  return place;
}

}  // namespace clr
