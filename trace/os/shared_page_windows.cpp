#include "trace/error.hpp"
#include "trace/os/api_windows.hpp"
#include "trace/os/shared_page.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

std::wstring page_name(DWORD process) { return wide(formatted("Local\\clrecord-{}", process)); }

void* map_page(HANDLE section) {
  return section == nullptr ? nullptr : MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, shared_page_size);
}

}  // namespace

// The handle stays open, since the name goes with the last one.
void* publish_page() {
  return map_page(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, shared_page_size,
                                     page_name(GetCurrentProcessId()).c_str()));
}

void* published_page_of(int process) {
  HANDLE section = OpenFileMappingW(FILE_MAP_WRITE, FALSE, page_name(process).c_str());
  if (section == nullptr && GetLastError() == ERROR_ACCESS_DENIED)
    throw Error(formatted("process {} belongs to another user", process));
  void* page = map_page(section);
  if (section != nullptr) CloseHandle(section);
  return page;
}

}  // namespace clr::os
