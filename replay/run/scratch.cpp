#include "replay/run/scratch.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

ScratchFolder::ScratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
  path_ = std::filesystem::absolute(parent / "clreplay-XXXXXX").lexically_normal();
  if (mkdtemp(path_.data()) == nullptr) {
    throw Error(formatted("cannot make a scratch folder in {}: {} (TMPDIR chooses another place)", parent.string(),
                          std::strerror(errno)));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

PendingFile::PendingFile(std::string path)
    : path_(std::move(path)), temporary_(formatted("{}.part{}", path_, getpid())) {
  std::error_code unknown;
  if (std::filesystem::exists(path_, unknown) && !std::filesystem::is_regular_file(path_, unknown)) {
    throw Error(formatted("cannot write {}: it is not a regular file", path_));
  }
  const std::string folder = std::filesystem::absolute(path_).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    throw Error(formatted("cannot write {}: {}", path_, std::strerror(errno)));
}

PendingFile::~PendingFile() { unlink(temporary_.c_str()); }

File PendingFile::create() const {
  unlink(temporary_.c_str());
  std::optional<File> file = File::claim(temporary_);
  if (!file) throw Error(formatted("cannot write {}: it is in use", temporary_));
  return std::move(*file);
}

void PendingFile::commit() {
  if (rename(temporary_.c_str(), path_.c_str()) != 0)
    throw Error(formatted("cannot write {}: {}", path_, std::strerror(errno)));
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input, output, absent))
    throw Error(formatted("{} is the input; choose another name for the output", output));
}

}  // namespace clr
