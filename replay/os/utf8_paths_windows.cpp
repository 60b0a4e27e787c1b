// Before GCC 12.3, the C++ library gives a path's text as UTF-8, but reads a text as a path through mbrtowc(), which in
// msvcrt.dll knows no UTF-8. This takes the place of that function. Other libraries follow the manifest's code page.

#include <bit>
#include <cstring>
#include <cwchar>

#include "trace/os/api_windows.hpp"

#ifdef __MINGW32__
// A character of two code units takes two calls. The first leaves the last byte, and keeps the second unit in the
// state.
extern "C" size_t mbrtowc(wchar_t* unit, const char* bytes, size_t size, mbstate_t* state) {
  if (size == 0) return static_cast<size_t>(-2);
  wchar_t waiting = 0;
  if (state != nullptr) std::memcpy(&waiting, state, sizeof waiting);
  size_t length = waiting != 0 ? 1 : std::max(std::countl_one(static_cast<unsigned char>(bytes[0])), 1);
  length = std::min(length, size);
  const std::wstring units = waiting != 0 ? std::wstring(1, waiting) : clr::os::wide({bytes, length});
  waiting = IS_HIGH_SURROGATE(units[0]) ? units[1] : L'\0';
  if (state != nullptr) std::memcpy(state, &waiting, sizeof waiting);
  if (unit != nullptr) *unit = units[0];
  return units[0] == 0 ? 0 : waiting != 0 ? length - 1 : length;
}
#endif
