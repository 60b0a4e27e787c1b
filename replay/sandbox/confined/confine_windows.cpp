// The parent has put this process into a job object, which ends it and its children and is all the confinement there
// is.

#include "replay/sandbox/confined/confine.hpp"
#include "replay/sandbox/confined/landlock.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"
#include "trace/os/api_windows.hpp"

namespace clr {

std::string why_no_landlock() {
  return "on Windows it runs in a job object, which keeps it from neither your files nor the network";
}
std::string why_no_call_filter() { return why_no_landlock(); }
void restrict_files(const Grants&) { expect(false, "files are restricted only where the system can do it"); }
void write_grants(const std::string&, const Grants&) {}
void confine_if_asked(const std::string&) {}

void limit_resources(uint64_t seconds, uint64_t bytes) {
  constexpr uint64_t ticks_in_second = 10'000'000;
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_TIME | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  limits.BasicLimitInformation.PerProcessUserTimeLimit.QuadPart = static_cast<LONGLONG>(seconds * ticks_in_second);
  limits.ProcessMemoryLimit = bytes;
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  if (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) == 0 ||
      AssignProcessToJobObject(job, GetCurrentProcess()) == 0)
    throw Error("the limits on time and memory cannot be set: " + os::error_text());
}

}  // namespace clr
