#include <random>

#include "replay/os/scratch.hpp"
#include "replay/os/this_process.hpp"
#include "trace/os/api_windows.hpp"
#include "trace/os/path.hpp"
#include "trace/text.hpp"

namespace clr {

std::string usual_scratch_place() {
  if (std::string chosen = environment_variable("TMPDIR"); !chosen.empty()) return chosen;
  std::wstring folder(MAX_PATH + 1, L'\0');
  folder.resize(GetTempPathW(MAX_PATH + 1, folder.data()));
  return path_text(folder);
}

std::string scratch_place_with_room() {
  return !why_unwritable(usual_scratch_place()) && !is_nearly_full(usual_scratch_place()) ? usual_scratch_place() : ".";
}

// It inherits who may enter it, which for the temporary folder is its user alone.
std::error_code make_unique_folder(std::string& path) {
  std::error_code error;
  std::random_device random;
  do {
    path.replace(path.size() - 6, 6, formatted("{:06x}", random() >> 8));
  } while (!create_directory(path_of(path), error) && !error);
  return error;
}

bool is_nearly_full(const std::string& path) {
  constexpr uint64_t least_room = 1U << 20;
  ULARGE_INTEGER available{};
  return !path.empty() && GetDiskFreeSpaceExW(os::long_path(path).c_str(), &available, nullptr, nullptr) != 0 &&
         available.QuadPart < least_room;
}

std::error_code why_unwritable(const std::string& folder) {
  HANDLE opened =
      CreateFileW(os::long_path(folder).c_str(), FILE_ADD_FILE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (opened != INVALID_HANDLE_VALUE) return CloseHandle(opened), std::error_code();
  return std::make_error_code(GetLastError() == ERROR_ACCESS_DENIED ? std::errc::permission_denied
                                                                    : std::errc::no_such_file_or_directory);
}

// A new file inherits its folder's.
void give_usual_permissions(const std::string&) {}

}  // namespace clr
