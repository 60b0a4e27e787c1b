#include "replay/source/staging.hpp"

#include <algorithm>
#include <filesystem>

#include "trace/limits.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Path = std::filesystem::path;

/// Normalising from the root first leaves no ".." to climb out with.
Path below(const Path& folder, const Path& name) {
  return folder / (Path("/") / name).lexically_normal().relative_path();
}

bool leads_to_any(const std::vector<std::string>& paths, std::string_view spelt) {
  std::string start = Path(spelt).lexically_normal();
  if (start.ends_with('/')) start.pop_back();
  return !start.empty() && std::ranges::any_of(paths, [&](const std::string& path) {
    return path.starts_with(start) && (path.size() == start.size() || path[start.size()] == '/');
  });
}

/// An absolute path loses its leading slash, and is then found through the -I of the mirror's root. Macros often hold
/// just the folder, so the start of a recorded path counts too.
std::string without_roots(std::string_view text, const std::vector<std::string>& paths) {
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find('/', 1); at != std::string::npos; at = text.find('/', at + 1)) {
    if (!contains("=\"<(, \t", text.substr(at - 1, 1))) continue;
    const std::string_view rest = text.substr(at, limits::path_bytes.most);
    const size_t length = std::min(rest.find_first_of(text[at - 1] == '"' ? "\"\\" : "\"\\>), \t\r"), rest.size());
    if (leads_to_any(paths, rest.substr(0, length))) {
      result += text.substr(copied, at - copied);
      copied = std::min(text.find_first_not_of('/', at), text.size());
    }
    if (text[at - 1] != '"') at += length - 1;
  }
  return result.append(text.substr(copied));
}

Hash identity_of(const Build& build) {
  std::string all = build.directory;
  for (const IncludedFile& file : build.files) {
    all += '\0' + file.path + '\0';
    all += chars_of(file.content.bytes);
    all += chars_of(copy_bytes(file.content.chunks.data(), file.content.chunks.size() * sizeof(Hash)));
  }
  return hash_of(bytes_of(all));
}

}  // namespace

std::string StagedBuild::redirect(std::string_view source) const {
  if (paths.empty()) return std::string(source);
  std::string result;
  for (bool continued = false; !source.empty();) {
    const std::string_view line = source.substr(0, std::min(source.find('\n'), source.size() - 1) + 1);
    source.remove_prefix(line.size());
    const bool directive = continued || trimmed(line).starts_with('#');
    continued = directive && trimmed(line).ends_with('\\');
    const size_t length = line.size() - (line.ends_with('\n') ? 1 : 0);
    result += directive ? without_roots(line.substr(0, length), paths).append(line.substr(length)) : line;
  }
  return result;
}

std::string StagedBuild::program_text(std::string_view source) const {
  return prelude.empty() ? redirect(source) : redirect(prelude) + "#line 1\n" + redirect(source);
}

std::string stage_file(const std::string& folder, const std::string& name, std::string_view content) {
  const Path path = below(folder, name);
  std::filesystem::create_directories(path.parent_path());
  write_whole_file(path, content);
  return path;
}

StagedBuild stage_build(const Build& build, const ChunkSource& chunks, const std::string& scratch) {
  const Hash identity = identity_of(build);
  const Path root = Path(scratch) / formatted("files-{:016x}", identity.low);
  StagedBuild staged{below(root, build.directory), parse_build_options(build.options), {}, build.prelude};
  for (const IncludedFile& file : build.files) staged.paths.push_back(file.path);
  if (!std::filesystem::exists(root)) {
    std::filesystem::create_directories(staged.directory);
    for (const IncludedFile& file : build.files)
      stage_file(root, file.path, staged.redirect(read_text(file.content, chunks)));
  }
  if (build.files.empty()) return staged;

  size_t links = 0;
  const auto reach = [&](const Path& target) {
    std::string relative = target.lexically_relative(staged.directory);
    // A compiler would take it for an option, or for a file of options.
    if (relative.starts_with('-') || relative.starts_with('@')) relative.insert(0, "./");
    if (relative.find_first_of(" \t\n\r\v\f\"'\\") == std::string::npos) return relative;
    // Drivers do not agree on how to quote, so such a path is reached through a link.
    const std::string link = formatted(".folder-{}-{:x}", ++links, hash_of(bytes_of(relative)).low);
    std::error_code exists_already;
    std::filesystem::create_symlink(target, Path(staged.directory) / link, exists_already);
    return link;
  };
  // A folder that gave the recording nothing may be one that --flags added, so it is searched too, last.
  std::vector<BuildOption> local;
  for (BuildOption& option : staged.options) {
    if (option.flag == "-D") option.value = without_roots(option.value, staged.paths);
    if (option.flag != "-I" && option.flag != "-include") continue;
    const Path recorded = (Path(build.directory) / unquoted(option.value)).lexically_normal();
    if (!leads_to_any(staged.paths, recorded.string())) local.push_back(option);
    // A folder without recorded files may still be the way to some, through "..".
    if (option.flag == "-I") std::filesystem::create_directories(below(root, recorded));
    option.value = reach(below(root, recorded));
  }
  staged.options.push_back({"-I", "."});
  staged.options.push_back({"-I", reach(root)});
  std::ranges::copy_if(local, std::back_inserter(staged.options), [](const BuildOption& option) {
    std::error_code unreadable;
    return option.flag == "-I" && option.value.starts_with('/') &&
           std::filesystem::is_directory(option.value, unreadable);
  });
  // Some drivers' caches look at the options and the main source only.
  staged.options.push_back({"-D", formatted("CLREPLAY_FILES_{:016x}", identity.low)});
  return staged;
}

}  // namespace clr
