#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "replay/os/scratch.hpp"
#include "replay/os/this_process.hpp"

namespace clr {

std::string usual_scratch_place() {
  const std::string chosen = environment_variable("TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

std::string scratch_place_with_room() {
  for (const std::string& place : std::initializer_list<std::string>{
           usual_scratch_place(), environment_variable("XDG_RUNTIME_DIR"), "/dev/shm", "/tmp", "/var/tmp", "."}) {
    if (!why_unwritable(place) && !is_nearly_full(place)) return place;
  }
  return usual_scratch_place();
}

std::error_code make_unique_folder(std::string& path) {
  return {mkdtemp(path.data()) != nullptr ? 0 : errno, std::generic_category()};
}

bool is_nearly_full(const std::string& path) {
  constexpr uint64_t least_room = 1U << 20;
  struct statvfs space {};
  if (statvfs(path.c_str(), &space) != 0) return false;
  // Root may use the reserve. Some file systems count no blocks or no files.
  const uint64_t blocks = geteuid() == 0 ? space.f_bfree : space.f_bavail;
  return (space.f_blocks != 0 && blocks * space.f_frsize < least_room) || (space.f_files != 0 && space.f_favail < 8);
}

std::error_code why_unwritable(const std::string& folder) {
  return {access(folder.c_str(), W_OK | X_OK) == 0 ? 0 : errno, std::generic_category()};
}

void give_usual_permissions(const std::string& path) {
  // The mask can only be read by setting it, and a strict one does no harm meanwhile.
  const mode_t mask = umask(0077);
  umask(mask);
  chmod(path.c_str(), 0666 & ~mask);
}

}  // namespace clr
