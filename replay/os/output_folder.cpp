#include "replay/os/output_folder.hpp"

#include <cstring>
#include <fstream>

#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"
#include "trace/os/system.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool files_are_equal(const std::filesystem::path& first, const std::filesystem::path& second) {
  std::ifstream one(first, std::ios::binary);
  std::ifstream other(second, std::ios::binary);
  using Letters = std::istreambuf_iterator<char>;
  return one && other && std::equal(Letters(one), Letters(), Letters(other), Letters());
}

/// Folders that both have are merged.
void move_content(const std::filesystem::path& from, const std::filesystem::path& to) {
  for (const auto& entry : std::vector<std::filesystem::path>{std::filesystem::directory_iterator(from), {}}) {
    const std::filesystem::path target = to / entry.filename();
    is_directory(target) ? move_content(entry, target) : rename(entry, target);
  }
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path, Existing existing, std::string input)
    : path_(path), existing_(existing), input_(std::move(input)) {
  std::error_code error;
  if (exists(path_, error) && !is_directory(path_, error)) throw Error(formatted("{} is not a folder", path));
  if (existing == Existing::refuse_any && !is_empty(path_, error) && !error)
    throw Error(formatted("{} is not empty; choose a new folder, or empty this one first", path));
  for (auto each = absolute(path_); each.has_relative_path() && !exists(symlink_status(each, error));
       each = each.parent_path())
    made_.push_back(each);
  create_directories(path_, error);
  if (!error) draft_ = (canonical(path_) / ".part-XXXXXX").generic_string();
  if (!error) error = make_unique_folder(draft_);
  if (!error) return;
  clean_up();
  throw Error(formatted("cannot write in {}: {}", path, error.message()));
}

void OutputFolder::clean_up() {
  std::error_code not_empty;
  std::filesystem::remove_all(draft_, not_empty);
  for (const std::filesystem::path& folder : made_) {
    if (is_directory(folder, not_empty)) remove(folder, not_empty);
  }
}

const std::string& OutputFolder::draft_path() const {
  expect(existing_ == Existing::refuse_any, "files that bypass add() have nothing to replace");
  return draft_;
}

void OutputFolder::add(Entry entry, const std::function<void(std::ostream&)>& write) {
  throw_if_interrupted();
  expect(!entry.name.starts_with('/'), "a file is named within its output folder");
  if (!std::ranges::all_of(split(entry.name, '/'), os::can_name_file))
    throw Error(formatted("{} cannot be the name of a file on this system", entry.name));
  const std::filesystem::path pending = std::filesystem::path(draft_) / entry.name;
  const std::filesystem::path target = path_ / entry.name;
  refuse_to_overwrite(input_, target.string());
  create_directories(pending.parent_path());
  std::ofstream file(pending, std::ios::binary);
  write(file);
  file.close();
  const auto failure = [&](const std::string& why) { return Error("cannot write " + target.string() + ": " + why); };
  if (!file) throw failure(std::strerror(errno));
  for (auto each = std::filesystem::path(entry.name).parent_path(); !each.empty(); each = each.parent_path()) {
    if (exists(path_ / each) && !is_directory(path_ / each))
      throw failure((path_ / each).string() + " is not a folder");
  }
  if (exists(target) && !is_regular_file(target)) throw failure("it is not a regular file");
  if (exists(target) && existing_ != Existing::replace && !files_are_equal(pending, target)) {
    throw Error(formatted("{} is there already, with other content; choose another folder, or replace it with --force",
                          target.string()));
  }
  entries_.push_back(std::move(entry));
}

void OutputFolder::commit() {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(draft_)) {
    if (is_regular_file(entry.symlink_status())) give_usual_permissions(entry.path().generic_string());
  }
  move_content(draft_, path_);
  made_.clear();
}

}  // namespace clr
