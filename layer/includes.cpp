#include "layer/includes.hpp"

#include <algorithm>

#include "layer/macros.hpp"
#include "layer/windows_paths.hpp"
#include "trace/build_options.hpp"
#include "trace/limits.hpp"
#include "trace/os/file.hpp"
#include "trace/os/path.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

using Path = std::filesystem::path;

/// The source with continued lines joined and comments blanked.
std::string logical_lines(std::string_view saved) {
  const std::string text = plain_text(saved);
  const std::string_view source = text;
  std::string spliced;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.substr(at, 2) == "\\\n" || source.substr(at, 3) == "\\\r\n") {
      at = source.find('\n', at);
    } else {
      spliced += source[at] == '\r' ? '\n' : source[at];
    }
  }
  std::string lines;
  char quote = 0;
  for (size_t at = 0; at < spliced.size(); ++at) {
    const char letter = spliced[at];
    if (quote == 0 && spliced.compare(at, 2, "//") == 0) {
      at = std::min(spliced.find('\n', at), spliced.size()) - 1;
    } else if (quote == 0 && spliced.compare(at, 2, "/*") == 0) {
      at = std::min(spliced.find("*/", at + 2), spliced.size()) + 1;
      lines += ' ';
    } else {
      lines += letter;
      if (quote != 0 && letter == '\\' && at + 1 < spliced.size()) {
        lines += spliced[++at];
      } else if (letter == quote || letter == '\n') {
        quote = 0;
      } else if (quote == 0 && (letter == '"' || letter == '\'')) {
        quote = letter;
      }
    }
  }
  return lines;
}

/// The name in "name" or <name>; empty for anything else.
std::string_view literal_name(std::string_view operand) {
  if (!operand.starts_with('"') && !operand.starts_with('<')) return {};
  const size_t end = operand.find(operand[0] == '<' ? '>' : '"', 1);
  return end == std::string_view::npos ? std::string_view() : operand.substr(1, end - 1);
}

class Search {
 public:
  explicit Search(std::string_view options) {
    std::error_code error;
    found_.directory = portable_path(path_text(std::filesystem::current_path(error)));
    folders_.push_back(path_of(found_.directory));
    for (const BuildOption& option : parse_build_options(options)) {
      if (option.flag == "-I") folders_.push_back(folders_.front() / path_of(unquoted(option.value)));
      if (option.flag == "-include") directives_.emplace(folders_.front(), '"' + unquoted(option.value) + '"');
      // Some drivers keep the quotes in a value, and others take them for grouping.
      if (option.flag == "-D") {
        for (std::string definition : {option.value, unquoted(option.value)}) {
          if (const size_t equals = definition.find('='); equals != std::string::npos) definition[equals] = ' ';
          macros_.define(definition);
        }
      }
    }
  }

  void scan(std::string_view source, const Path& folder) {
    for (const std::string& whole_line : split(logical_lines(source), '\n')) {
      std::string_view line = trimmed(whole_line);
      if (!line.starts_with('#')) continue;
      line = trimmed(line.substr(1));
      if (line.starts_with("define")) macros_.define(line.substr(std::string_view("define").size()));
      for (const std::string_view word : {"include_next", "include"}) {
        if (!line.starts_with(word)) continue;
        directives_.emplace(folder, trimmed(line.substr(word.size())));
        break;
      }
    }
  }

  // A file found later may define the macro of an earlier directive, so those are all tried until nothing is new.
  Includes follow() && {
    for (uint64_t depth = 1; found_.limit_met.empty(); ++depth) {
      const size_t known = found_.files.size();
      may_deepen_ = depth <= limits::include_depth.most;
      for (const auto& [folder, operand] : std::set(directives_)) {
        if (!literal_name(operand).empty()) directives_.erase({folder, operand});
        resolve(folder, operand);
      }
      if (known == found_.files.size()) break;
    }
    return std::move(found_);
  }

  const Path& working_directory() const { return folders_.front(); }

 private:
  void resolve(const Path& folder, const std::string& operand) {
    const auto choices = literal_name(operand).empty() ? macros_.expand(operand) : std::set{operand};
    if (!choices) found_.unresolved.insert(operand);
    for (const std::string& choice : choices.value_or(std::set<std::string>())) {
      const std::string_view name = literal_name(choice);
      if (name.empty() || name.size() > limits::path_bytes.most || name.find('\0') != std::string_view::npos) continue;
      const std::string portable = portable_path(name);
      const size_t known = found_.files.size();
      if (choice[0] == '"') take(folder / path_of(portable));
      for (const Path& each : folders_) take(each / path_of(portable));
      // Only a macro can have kept such a spelling, and a replay would not find the file by it.
      if (portable != name && found_.files.size() > known) found_.unresolved.insert(operand);
    }
  }

  void take(const Path& path) {
    const std::string normal = path_text(path.lexically_normal());
    if (found_.files.contains(normal) || !tried_.insert(path).second) return;
    std::error_code absent;
    const std::string native = native_path(path_text(path));
    const uint64_t size = file_size(path_of(native), absent);
    if (absent || !found_.limit_met.empty()) return;
    if (!may_deepen_) return stop_at(limits::include_depth);
    if (found_.files.size() == limits::included_files.most) return stop_at(limits::included_files);
    bytes_ += size;
    if (bytes_ > limits::included_bytes.most) return stop_at(limits::included_bytes);
    auto content = read_whole_file(native);
    if (!content) return;
    found_.files[normal] = portable_source(std::move(*content));
    scan(found_.files[normal], path.parent_path());
  }

  void stop_at(const Ceiling& ceiling) { found_.limit_met = formatted("{} {}", ceiling.most, ceiling.what); }

  bool may_deepen_ = true;
  uint64_t bytes_ = 0;
  Includes found_;
  std::vector<Path> folders_;
  Macros macros_;
  std::set<std::pair<Path, std::string>> directives_;
  std::set<Path> tried_;
};

}  // namespace

Includes find_includes(const std::vector<std::string_view>& sources, std::string_view options) {
  const auto mentions_include = [](std::string_view text) { return contains(text, "include"); };
  if (!mentions_include(options) && std::none_of(sources.begin(), sources.end(), mentions_include)) return {};
  Search search(options);
  for (const std::string_view source : sources) search.scan(source, search.working_directory());
  return std::move(search).follow();
}

}  // namespace clr::layer
