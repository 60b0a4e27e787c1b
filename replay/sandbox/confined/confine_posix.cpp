#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "replay/sandbox/confined/confine.hpp"
#include "replay/sandbox/confined/landlock.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {

constexpr const char* grants_file = "/grants";

void write_grants(const std::string& scratch, const Grants& grants) {
  std::string text;
  for (const Grant& grant : grants) text += static_cast<char>(grant.right) + grant.path + '\0';
  write_whole_file(scratch + grants_file, text);
}

void confine_if_asked(const std::string& scratch) {
  const std::string path = scratch + grants_file;
  if (!std::filesystem::exists(path)) return;
  const std::optional<std::string> text = read_whole_file(path);
  if (!text) throw Error("cannot read " + path);
  Grants grants;
  for (const std::string& entry : split(*text, '\0')) grants.push_back({static_cast<Right>(entry[0]), entry.substr(1)});
  if (why_no_landlock().empty()) restrict_files(grants);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (syscall(SYS_capset, &header, none.data()) != 0 && geteuid() == 0)
    throw Error("the sandbox cannot be set up: root's privileges cannot be dropped");
  if (why_no_call_filter().empty()) restrict_system_calls();
}

void limit_resources(uint64_t seconds, uint64_t bytes) {
  for (const auto& [resource, most] : {std::pair(RLIMIT_CPU, seconds), {RLIMIT_DATA, bytes}, {RLIMIT_FSIZE, bytes}}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
    setrlimit(resource, &limit);
  }
}

}  // namespace clr
