#include "layer/windows_paths.hpp"

#include <algorithm>

#include "trace/build_options.hpp"
#include "trace/os/path.hpp"
#include "trace/os/system.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

constexpr std::string_view network_root = "/UNC/";

bool starts_with_drive(std::string_view path) {
  return path.size() >= 2 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path[1] == ':' &&
         (path.size() == 2 || path[2] == '/' || path[2] == '\\');
}

/// Where the name in an #include line starts; npos for any other line.
size_t start_of_included_name(std::string_view line) {
  size_t at = line.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  const auto passes = [&](std::string_view word) {
    at = std::min(line.find_first_not_of(" \t", at), line.size());
    if (!line.substr(at).starts_with(word)) return false;
    at += word.size();
    return true;
  };
  return passes("#") && (passes("include_next") || passes("include")) && (passes("\"") || passes("<"))
             ? at
             : std::string::npos;
}

/// Keeps the quotes, of which a macro may have two kinds, around what is between them.
std::string portable_value(const std::string& value, bool must_exist) {
  const size_t start = std::min(value.find_first_not_of('"', value.starts_with("\\\"") ? 2 : 0), value.size());
  const size_t length = value.size() - std::min(value.size(), 2 * start);
  const std::string spelt = value.substr(start, length);
  const std::string path = portable_path(spelt);
  std::error_code absent;
  if (must_exist && !(starts_with_drive(spelt) && exists(path_of(native_path(path)), absent))) return value;
  return value.substr(0, start) + path + value.substr(start + length);
}

}  // namespace

std::string portable_path(std::string_view spelt) {
  if (!os::has_drive_letters()) return std::string(spelt);
  std::string path = os::name_as_utf8(spelt);
  std::ranges::replace(path, '\\', '/');
  if (path.starts_with("//?/")) path.erase(0, path.starts_with("//?/UNC/") ? 3 : 4);
  if (starts_with_drive(path)) {
    path.replace(0, 2, {'/', static_cast<char>(std::toupper(path[0]))});
  } else if (path.starts_with("//")) {
    path.replace(0, 2, network_root);
  }
  // Programmers double their backslashes, as they would in a string.
  path.erase(std::unique(path.begin(), path.end(), [](char one, char other) { return one == '/' && other == '/'; }),
             path.end());
  return path;
}

std::string native_path(const std::string& portable) {
  if (!os::has_drive_letters()) return portable;
  if (portable.starts_with(network_root)) return "//" + portable.substr(network_root.size());
  const bool has_drive = portable.size() > 2 && portable[0] == '/' &&
                         std::isupper(static_cast<unsigned char>(portable[1])) != 0 && portable[2] == '/';
  return has_drive ? portable.substr(1, 1) + ":" + portable.substr(2) : portable;
}

std::string portable_source(std::string source) {
  for (size_t line = 0; os::has_drive_letters() && line < source.size();) {
    size_t end = std::min(source.find_first_of("\r\n", line), source.size());
    const std::string_view text = std::string_view(source).substr(line, end - line);
    const size_t start = start_of_included_name(text);
    if (const size_t close = text.find_first_of("\">", start); close != std::string::npos) {
      const std::string name = portable_path(text.substr(start, close - start));
      source.replace(line + start, close - start, name);
      end = line + start + name.size();
    }
    line = std::min(source.find_first_of("\r\n", end), source.size()) + 1;
  }
  return source;
}

std::string portable_options(std::string options) {
  if (!os::has_drive_letters()) return options;
  std::vector<BuildOption> parsed = parse_build_options(options);
  bool has_changed = false;
  for (BuildOption& option : parsed) {
    const std::string before = option.value;
    // On Windows a backslash before a space ends a folder's name, and quotes nothing.
    if (const size_t at = before.find("\\ ");
        option.flag == "-I" && !before.starts_with('"') && at != std::string::npos)
      return portable_options(options.replace(options.find(before) + at, 1, "/"));
    if (option.flag == "-I" || option.flag == "-include") option.value = portable_value(before, false);
    if (const size_t equals = before.find('='); option.flag == "-D" && equals != std::string::npos)
      option.value = before.substr(0, equals + 1) + portable_value(before.substr(equals + 1), true);
    has_changed |= option.value != before;
  }
  return has_changed ? options_text(parsed) : options;
}

}  // namespace clr::layer
