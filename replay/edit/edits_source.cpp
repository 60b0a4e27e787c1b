// --source.

#include <filesystem>

#include "replay/edit/edits.hpp"
#include "replay/source/source_files.hpp"
#include "replay/source/tokens.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Without what an editor adds unasked: a byte-order mark, carriage returns, a last newline.
std::string without_editor_marks(std::string_view text) {
  std::string plain = plain_text(text);
  std::erase(plain, '\r');
  return plain.substr(0, plain.find_last_not_of('\n') + 1);
}

std::string read_users_file(const std::filesystem::path& path) {
  if (std::optional<std::string> content = read_whole_file(path.string())) return std::move(*content);
  throw Error(formatted("cannot read {}", path.string()));
}

Blob text_to_compile(const std::filesystem::path& path, const std::string& content, SourceKind kind) {
  if (content.find('\0') != std::string::npos)
    throw Error(formatted("{} has NUL bytes, as a UTF-16 file does; save it as UTF-8", path.string()));
  std::string text = without_editor_marks(content);
  if (kind == SourceKind::options) std::ranges::replace(text, '\n', ' ');
  return Blob::holding(bytes_of(kind == SourceKind::options ? text : text + "\n"));
}

std::set<std::string> distinct_lines(std::string_view text) {
  std::set<std::string> lines;
  for (const std::string& line : split(plain_text(text), '\n')) lines.emplace(trimmed(line));
  return lines;
}

/// From 0 to 1.
double likeness_of(const std::set<std::string>& first, const std::set<std::string>& second) {
  const auto shared = std::ranges::count_if(first, [&](const std::string& line) { return second.contains(line); });
  return 2 * static_cast<double>(shared) / static_cast<double>(std::max<size_t>(first.size() + second.size(), 1));
}

class SourceFolderEdit final : public UserEdit {
 public:
  SourceFolderEdit(const TraceFile& trace, const std::string& folder) : folder_(folder), sources_(trace) {
    if (!std::filesystem::is_directory(folder_))
      throw Error("--source " + folder + ": there is no such folder; \"clreplay extract TRACE -o DIR\" makes one");
    std::vector<std::string> expected;
    for (const ExtractedFile& file : sources_.all()) {
      const std::string name = std::filesystem::exists(folder_ / file.name) ? file.name : other_name_of(file, trace);
      const bool is_there = !name.empty();
      if (is_there) read_edit(file, names_[file.name] = name, trace);
      if (file.kind == SourceKind::options) continue;
      expected.push_back(file.name);
      if (!is_there) absent_.push_back(file.name);
    }
    if (absent_.size() == expected.size() && edits_.empty())
      throw Error(
          formatted("--source {}: it holds none of this trace's sources, for which \"clreplay extract\" writes {}",
                    folder, expected.empty() ? "nothing" : some_of(expected, 4)));
    find_added_files();
  }

  void apply(Step& step, const Effects&) override {
    const std::span<const size_t> used = sources_.used_by(step.number);
    if (used.empty()) return;
    bool is_touched = false;
    const auto replace = [&](size_t place, Blob& content) {
      const auto edit = edits_.find(sources_.all()[used[place]].name);
      if (edit == edits_.end()) return;
      content = edit->second;
      applied_.insert(edit->first);
      is_touched = true;
    };
    const auto replace_options = [&](std::string& options) {
      Blob text = Blob::holding(bytes_of(options));
      replace(0, text);
      options = chars_of(text.bytes);
    };
    if (auto* program = step.as<CreateProgram>()) {
      replace(0, program->content);
      if (is_touched) edited_programs_.insert(program->id);
    } else if (auto* link = step.as<Link>()) {
      replace_options(link->options);
    } else if (auto* build = step.as<Build>()) {
      replace_options(build->options);
      for (size_t index = 0; index < build->files.size(); ++index) replace(index + 1, build->files[index].content);
      is_touched |= edited_programs_.contains(build->program);
      for (const EmbeddedHeader& header : build->headers) is_touched |= edited_programs_.contains(header.program);
      if (is_touched) add_files(*build);
    }
  }

  std::vector<std::string> conclude(Remarks& remarks) override {
    const std::string folder = folder_.string();
    if (edits_.empty())
      remarks.add(formatted("--source {} changes nothing: its files are the same as the recorded ones", folder));
    if (!absent_.empty())
      remarks.add(formatted("{} lacks {}, so the recorded text is used", folder, some_of(absent_, 4)));
    if (!strays_.empty())
      remarks.add(formatted("{} holds {}, which neither the trace nor an edited file names, and which is ignored",
                            folder, some_of(strays_, 4)));
    std::vector<std::string> changes;
    for (const auto& [name, content] : edits_) {
      if (applied_.contains(name))
        changes.push_back(names_.at(name) + " edited");
      else
        remarks.add(formatted("the edit of {} changes nothing: the replay stops before it is used", name));
    }
    return changes;
  }

 private:
  /// The folder's files that are not named after one of this trace's.
  std::set<std::string> other_files() const {
    std::set<std::string> others;
    constexpr auto skip_denied = std::filesystem::directory_options::skip_permission_denied;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_, skip_denied)) {
      const std::string extension = entry.path().extension().string();
      if (entry.is_regular_file() && is_one_of(extension, {".cl", ".clh", ".h", ".hpp", ".inc", ".inl", ".options"}))
        others.insert(entry.path().lexically_relative(folder_).generic_string());
    }
    for (const ExtractedFile& file : sources_.all()) others.erase(file.name);
    for (const auto& [own, found] : names_) others.erase(found);
    return others;
  }

  /// The folder may be of the trace that this one was trimmed from, whose programs have other numbers. Empty unless one
  /// file is clearly the same.
  std::string other_name_of(const ExtractedFile& file, const TraceFile& trace) const {
    const std::set<std::string> others = other_files();
    if (file.kind == SourceKind::options) {
      const ExtractedFile* program = sources_.content_of(file.program);
      if (program == nullptr || !names_.contains(program->name)) return "";
      const std::string stem = std::filesystem::path(names_.at(program->name)).stem().string();
      // Of several sets of options, nothing says which is this build's.
      return others.contains(stem + ".options") && !others.contains(stem + "-2.options") ? stem + ".options" : "";
    }
    if (file.kind != SourceKind::program && file.kind != SourceKind::included) return "";
    const std::set<std::string> recorded = distinct_lines(extracted_text(file, trace));
    std::multimap<double, std::string, std::greater<>> by_likeness;
    for (const std::string& name : others) {
      const bool could_be_it =
          file.kind == SourceKind::program
              ? name.starts_with("program-") && name.ends_with(".cl")
              : name.starts_with("include/") && name.ends_with(file.name.substr(file.name.find('/')));
      if (could_be_it)
        by_likeness.emplace(likeness_of(recorded, distinct_lines(read_users_file(folder_ / name))), name);
    }
    const auto best = by_likeness.begin();
    const bool is_clear = best != by_likeness.end() && best->first > 0.5 && by_likeness.count(best->first) == 1;
    return is_clear ? best->second : "";
  }

  void read_edit(const ExtractedFile& file, const std::string& name, const TraceFile& trace) {
    const std::string content = read_users_file(folder_ / name);
    const std::string recorded = extracted_text(file, trace);
    if (!file.is_text() && content != recorded) edits_[file.name] = Blob::holding(bytes_of(content));
    if (file.is_text() && without_editor_marks(content) != without_editor_marks(recorded))
      edits_[file.name] = text_to_compile(folder_ / name, content, file.kind);
  }

  /// An edit may include a header of the user's own.
  void find_added_files() {
    std::set<std::string> others = other_files();
    std::string texts;
    for (const auto& [name, content] : edits_) texts += chars_of(content.bytes);
    const auto is_named = [&](const auto& name) { return contains(texts, (folder_ / name).filename().string()); };
    while (std::ranges::any_of(others, is_named)) {
      const std::string name = others.extract(std::ranges::find_if(others, is_named)).value();
      added_[name] = text_to_compile(folder_ / name, read_users_file(folder_ / name), SourceKind::included);
      texts += chars_of(added_[name].bytes);
    }
    strays_.assign(others.begin(), others.end());
  }

  /// Those in include/ go beside the recorded files, and the others into the working directory, which is searched.
  void add_files(Build& build) const {
    constexpr std::string_view includes = "include/";
    for (const auto& [name, content] : added_) {
      const std::string path = name.starts_with(includes) && !sources_.include_root().empty()
                                   ? sources_.include_root() + name.substr(includes.size())
                                   : build.directory + "/" + name;
      build.files.push_back({std::filesystem::path(path).lexically_normal().generic_string(), content});
    }
  }

  std::filesystem::path folder_;
  SourceFiles sources_;
  std::map<std::string, std::string> names_;  ///< In the folder, by the trace's own.
  std::map<std::string, Blob> edits_;
  std::map<std::string, Blob> added_;
  std::vector<std::string> absent_;
  std::vector<std::string> strays_;
  std::set<std::string> applied_;
  std::set<Id> edited_programs_;
};

}  // namespace

std::unique_ptr<UserEdit> edit_sources(const TraceFile& trace, const std::string& folder) {
  return std::make_unique<SourceFolderEdit>(trace, folder);
}

}  // namespace clr
