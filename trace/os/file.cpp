#include "trace/os/file.hpp"

#include <utility>

#include "trace/error.hpp"
#include "trace/os/path.hpp"
#include "trace/text.hpp"

namespace clr {

File::File(File&& other) noexcept { *this = std::move(other); }

File& File::operator=(File&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(path_, other.path_);
  std::swap(identity_, other.identity_);
  return *this;
}

File::~File() { close(); }

File::Mapping::Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

File::Mapping& File::Mapping::operator=(Mapping&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

std::optional<std::string> read_whole_file(const std::string& path) {
  if (std::error_code absent; !is_regular_file(path_of(path), absent)) return std::nullopt;
  try {
    const File file = File::open_to_read(path);
    std::string content(file.size(), '\0');
    if (file.read_at(0, {reinterpret_cast<uint8_t*>(content.data()), content.size()})) return content;
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void write_whole_file(const std::string& path, std::string_view content) {
  remove_file(path);
  std::optional<File> file = File::claim(path);
  if (!file) throw Error(formatted("cannot write {}: it is in use", path));
  file->write_at(0, bytes_of(content));
}

}  // namespace clr
