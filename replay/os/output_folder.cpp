#include "replay/os/output_folder.hpp"

#include <cstring>
#include <fstream>

#include "replay/os/interrupt.hpp"
#include "replay/os/scratch.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool files_are_equal(const std::filesystem::path& first, const std::filesystem::path& second) {
  std::ifstream one(first, std::ios::binary);
  std::ifstream other(second, std::ios::binary);
  using Letters = std::istreambuf_iterator<char>;
  return one && other && std::equal(Letters(one), Letters(), Letters(other), Letters());
}

}  // namespace

OutputFolder::OutputFolder(const std::string& path, bool replaces, std::string input)
    : path_(path), replaces_(replaces), input_(std::move(input)) {
  std::error_code error;
  if (exists(path_, error) && !is_directory(path_, error)) throw Error(formatted("{} is not a folder", path));
  for (std::filesystem::path each = absolute(path_); !exists(each, error) && each.has_relative_path();
       each = each.parent_path())
    made_.push_back(each);
  create_directories(path_, error);
  std::string pending = path_ / ".part-XXXXXX";
  if (error || mkdtemp(pending.data()) == nullptr)
    throw Error(formatted("cannot write in {}: {}", path, error ? error.message() : std::strerror(errno)));
  pending_ = pending;
}

OutputFolder::~OutputFolder() {
  std::error_code not_empty;
  remove_all(pending_, not_empty);
  for (const std::filesystem::path& folder : made_) remove(folder, not_empty);
}

void OutputFolder::add(Entry entry, const std::function<void(std::ostream&)>& write) {
  throw_if_interrupted();
  const std::filesystem::path pending = pending_ / entry.name;
  const std::filesystem::path target = path_ / entry.name;
  refuse_to_overwrite(input_, target);
  create_directories(pending.parent_path());
  std::ofstream file(pending, std::ios::binary);
  write(file);
  file.close();
  if (!file) throw Error(formatted("cannot write {}: {}", target.string(), std::strerror(errno)));
  for (auto each = std::filesystem::path(entry.name).parent_path(); !each.empty(); each = each.parent_path()) {
    if (exists(path_ / each) && !is_directory(path_ / each))
      throw Error(formatted("cannot write {}: {} is not a folder", target.string(), (path_ / each).string()));
  }
  if (exists(target) && !is_regular_file(target))
    throw Error(formatted("cannot write {}: it is not a regular file", target.string()));
  if (exists(target) && !replaces_ && !files_are_equal(pending, target)) {
    throw Error(formatted("{} is there already, with other content; choose another folder, or replace it with --force",
                          target.string()));
  }
  entries_.push_back(std::move(entry));
}

void OutputFolder::add(Entry entry, std::string_view content) {
  add(std::move(entry), [&](std::ostream& file) { file << content; });
}

void OutputFolder::commit() {
  for (const Entry& entry : entries_) {
    create_directories((path_ / entry.name).parent_path());
    rename(pending_ / entry.name, path_ / entry.name);
  }
  made_.clear();
}

}  // namespace clr
