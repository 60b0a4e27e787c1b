#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "replay/sandbox/confined/landlock.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

// The kernel's interface is declared here, since the headers at hand are often older than the kernel that runs.
constexpr long create_ruleset_call = 444;
constexpr long add_rule_call = 445;
constexpr long restrict_self_call = 446;
constexpr unsigned ask_version = 1;
constexpr int path_rule = 1;

struct Ruleset {
  uint64_t files = 0;
  uint64_t network = 0;
  uint64_t scopes = 0;
};

struct [[gnu::packed]] PathRule {
  uint64_t rights = 0;
  int32_t descriptor = 0;
};

enum : uint64_t {
  may_run = 1U << 0,
  may_write = 1U << 1,
  may_read = 1U << 2,
  may_list = 1U << 3,
  may_remove_folder = 1U << 4,
  may_remove_file = 1U << 5,
  may_make_folder = 1U << 7,
  may_make_file = 1U << 8,
  may_make_link = 1U << 12,
  may_move = 1U << 13,
  may_truncate = 1U << 14,
  may_control = 1U << 15,
};
constexpr uint64_t rights_of_one_file = may_run | may_write | may_read | may_truncate | may_control;

/// Version 1 forbids every move between folders, which is how drivers fill their caches.
constexpr long oldest_usable_version = 2;

long landlock_version() { return syscall(create_ruleset_call, nullptr, 0, ask_version); }

Ruleset everything_known_to(long version) {
  constexpr uint64_t both = 3;
  const uint64_t last = version >= 5 ? may_control : version >= 3 ? may_truncate : may_move;
  return {2 * last - 1, version >= 4 ? both : 0, version >= 6 ? both : 0};
}

uint64_t rights_of(Right right) {
  switch (right) {
    case Right::list: return may_list;
    case Right::read: return may_read | may_list | may_run;
    case Right::write:
      return may_read | may_list | may_write | may_truncate | may_remove_folder | may_remove_file | may_make_folder |
             may_make_file | may_make_link | may_move;
    case Right::device: return may_read | may_list | may_write | may_truncate | may_control;
  }
  return 0;
}

[[noreturn]] void fail_to_restrict(std::string_view what) {
  throw Error(formatted("the sandbox cannot be set up: {}: {}", what, std::strerror(errno)));
}

}  // namespace

std::string why_no_landlock() {
  const long version = landlock_version();
  if (version >= oldest_usable_version) return {};
  if (version > 0) return "its Landlock is older than that of Linux 5.19";
  return errno == EOPNOTSUPP ? "Landlock is switched off in its kernel" : "its kernel or container offers no Landlock";
}

void restrict_files(const Grants& grants) {
  const Ruleset handled = everything_known_to(landlock_version());
  const auto ruleset = static_cast<int>(syscall(create_ruleset_call, &handled, sizeof handled, 0));
  if (ruleset < 0) fail_to_restrict("Landlock");
  for (const Grant& grant : grants) {
    const int descriptor = open(grant.path.c_str(), O_PATH | O_CLOEXEC);
    struct stat status {};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) continue;
    const PathRule rule{
        rights_of(grant.right) & handled.files & (S_ISDIR(status.st_mode) ? UINT64_MAX : rights_of_one_file),
        descriptor};
    if (rule.rights != 0 && syscall(add_rule_call, ruleset, path_rule, &rule, 0) != 0) fail_to_restrict(grant.path);
    // A rule belongs to an inode, and procfs makes new ones for whatever nobody holds.
    if (!grant.path.starts_with("/proc/")) close(descriptor);
  }
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(restrict_self_call, ruleset, 0) != 0)
    fail_to_restrict("Landlock");
  close(ruleset);
}

}  // namespace clr
