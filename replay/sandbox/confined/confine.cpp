#include "replay/sandbox/confined/confine.hpp"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "replay/sandbox/confined/landlock.hpp"
#include "replay/sandbox/confined/system_calls.hpp"
#include "trace/error.hpp"

namespace clr {

void confine_if_asked(const std::string& scratch) {
  Grants grants;
  if (!read_grants(scratch, grants)) return;
  if (why_no_landlock().empty()) restrict_files(grants);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (syscall(SYS_capset, &header, none.data()) != 0 && geteuid() == 0)
    throw Error("the sandbox cannot be set up: root's privileges cannot be dropped");
  if (why_no_call_filter().empty()) restrict_system_calls();
}

}  // namespace clr
