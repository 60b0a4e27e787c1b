#include "replay/checks/source_places.hpp"

#include <algorithm>
#include <filesystem>

#include "replay/source/tokens.hpp"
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
  const bool through_link = reported.starts_with(".folder-") &&
                            recorded.ends_with(reported.substr(std::min(reported.find('/'), reported.size())));
  const std::string path = (Path(build.directory) / reported).lexically_normal();
  return through_link || path == recorded || (reported.starts_with('/') && path.ends_with(recorded));
}

}  // namespace

SourcePlace in_users_files(const SourcePlace& reported, const std::vector<ProgramRef>& units, const std::string& kernel,
                           const ChunkSource& chunks) {
  const auto in = [&](std::optional<std::string> file, const Blob& content) {
    return SourcePlace{std::move(file), reported.line, reported.column,
                       line_of(read_text(content, chunks), reported.line)};
  };
  const std::string name = Path(reported.file.value_or("input.cl")).filename();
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

}  // namespace clr
