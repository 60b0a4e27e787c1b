#include "replay/source/staging.hpp"

#include <algorithm>
#include <filesystem>

#include "trace/limits.hpp"
#include "trace/os/file.hpp"
#include "trace/os/system.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Path = std::filesystem::path;

/// Normalising from the root first leaves no ".." to climb out with.
Path below(const Path& folder, const Path& name) {
  const Path relative = (Path("/") / name).lexically_normal().relative_path();
  if (!std::ranges::all_of(relative, [](const Path& part) { return os::can_name_file(part.string()); }))
    throw Error(
        formatted("the trace includes {}, which cannot be the name of a file on this system", name.generic_string()));
  return folder / relative;
}

bool leads_to_any(const std::vector<std::string>& paths, std::string_view spelt) {
  std::string start = Path(spelt).lexically_normal().generic_string();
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

bool needs_quotes(std::string_view path) { return path.find_first_of(" \t\n\r\v\f\"'\\") != std::string::npos; }

/// Windows makes no symbolic links for most users. Each awkward part of the path gets a twin beside it instead, which
/// holds the very same files.
std::string through_copies(const Path& folder, const std::string& relative) {
  using Options = std::filesystem::copy_options;
  Path way;
  for (const std::string& part : split(relative, '/')) {
    const std::string name = needs_quotes(part) ? formatted(".folder-{:x}", hash_of(bytes_of(part)).low) : part;
    if (name != part && exists(folder / way / part) && !exists(folder / way / name))
      copy(folder / way / part, folder / way / name, Options::recursive | Options::create_hard_links);
    way /= name;
  }
  return way.generic_string();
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

// On Windows an application can include one file under names that differ in letter case. They stay one file here, for
// the sake of "#pragma once".
void stage_files(const Build& build, const ChunkSource& chunks, const StagedBuild& staged, const Path& root) {
  std::map<std::string, const IncludedFile*> by_lower_case;
  for (const IncludedFile& file : build.files) {
    const IncludedFile& first = *by_lower_case.emplace(lower_case(file.path), &file).first->second;
    const Path path = below(root, file.path);
    if (&first != &file && first.content == file.content) {
      std::filesystem::create_directories(path.parent_path());
      if (!exists(path)) create_symlink(below(root, first.path).lexically_relative(path.parent_path()), path);
    } else if (&first != &file && first.path != file.path && exists(path)) {
      throw Error(formatted("the trace includes both {} and {}, which this file system takes for one file", first.path,
                            file.path));
    } else {
      stage_file(root.generic_string(), file.path, staged.redirect(read_text(file.content, chunks)));
    }
  }
}

}  // namespace

std::string StagedBuild::redirect(std::string_view given) const {
  if (paths.empty()) return std::string(given);
  const std::string plain = plain_text(given);
  std::string_view source = plain;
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
  // A compiler passes over a byte-order mark only at the very start.
  return prelude.empty() ? redirect(source) : redirect(prelude) + "#line 1\n" + redirect(plain_text(source));
}

std::string stage_file(const std::string& folder, const std::string& name, std::string_view content) {
  const Path path = below(folder, name);
  std::filesystem::create_directories(path.parent_path());
  write_whole_file(path.generic_string(), content);
  return path.generic_string();
}

StagedBuild stage_build(const Build& build, const ChunkSource& chunks, const std::string& scratch, PathsFrom start) {
  const Hash identity = identity_of(build);
  const Path root = Path(scratch) / formatted("files-{:016x}", identity.low);
  StagedBuild staged{
      below(root, build.directory).generic_string(), parse_build_options(build.options), {}, build.prelude};
  for (const IncludedFile& file : build.files) staged.paths.push_back(file.path);
  if (!std::filesystem::exists(root)) {
    std::filesystem::create_directories(staged.directory);
    stage_files(build, chunks, staged, root);
  }
  if (build.files.empty()) return staged;

  const Path working = start == PathsFrom::scratch ? scratch : staged.directory;
  size_t links = 0;
  const auto reach = [&](const Path& target) {
    std::string relative = target.lexically_relative(working).generic_string();
    // A compiler would take it for an option, or for a file of options.
    if (relative.starts_with('-') || relative.starts_with('@')) relative.insert(0, "./");
    if (!needs_quotes(relative)) return relative;
    // Drivers do not agree on how to quote, so such a path is reached through a link.
    const std::string link = formatted(".folder-{}-{:x}", ++links, hash_of(bytes_of(relative)).low);
    std::error_code error;
    std::filesystem::create_symlink(target, working / link, error);
    return is_symlink(working / link, error) ? link : through_copies(working, relative);
  };
  // A folder that gave the recording nothing may be one that --flags added, so it is searched too, last.
  std::vector<BuildOption> local;
  for (BuildOption& option : staged.options) {
    if (option.flag == "-D") option.value = without_roots(option.value, staged.paths);
    if (option.flag != "-I" && option.flag != "-include") continue;
    const Path recorded = (Path(build.directory) / unquoted(option.value)).lexically_normal();
    if (!leads_to_any(staged.paths, recorded.generic_string())) local.push_back(option);
    // A folder without recorded files may still be the way to some, through "..".
    if (option.flag == "-I") std::filesystem::create_directories(below(root, recorded));
    option.value = reach(below(root, recorded));
  }
  staged.options.push_back({"-I", reach(staged.directory)});
  staged.options.push_back({"-I", reach(root)});
  std::ranges::copy_if(local, std::back_inserter(staged.options), [](const BuildOption& option) {
    std::error_code unreadable;
    return option.flag == "-I" && Path(option.value).is_absolute() &&
           std::filesystem::is_directory(option.value, unreadable);
  });
  // Some drivers' caches look at the options and the main source only.
  staged.options.push_back({"-D", formatted("CLREPLAY_FILES_{:016x}", identity.low)});
  return staged;
}

}  // namespace clr
