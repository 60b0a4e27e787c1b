#include <algorithm>
#include <array>

#include "trace/os/api_windows.hpp"
#include "trace/os/system.hpp"
#include "trace/text.hpp"

namespace clr::os {

// GetVersionEx would give the version that the application's manifest claims to know.
std::string system_name() {
  HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
  OSVERSIONINFOW version{sizeof version};
  function_in<LONG(OSVERSIONINFOW*)>(ntdll, "RtlGetVersion")(&version);
  auto* wine_version = function_in<const char*()>(ntdll, "wine_get_version");
  return formatted("Windows {}.{}.{} x86_64{}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber,
                   wine_version != nullptr ? formatted(", as Wine {}", wine_version()) : "");
}

std::optional<std::string> variable(const char* name) {
  std::wstring value(GetEnvironmentVariableW(wide(name).c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  const DWORD length = GetEnvironmentVariableW(wide(name).c_str(), value.data(), static_cast<DWORD>(value.size()));
  return narrow(value.substr(0, length));
}

bool has_drive_letters() { return true; }

std::string name_as_utf8(std::string_view name) {
  const auto size = static_cast<int>(name.size());
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name.data(), size, nullptr, 0) != 0) return std::string(name);
  std::wstring converted(name.size(), L'\0');
  converted.resize(MultiByteToWideChar(CP_ACP, 0, name.data(), size, converted.data(), size));
  return narrow(converted);
}

bool can_name_file(std::string_view name) {
  const std::string stem = lower_case(trimmed(name.substr(0, name.find('.'))));
  const bool is_port =
      stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) && stem[3] >= '0' && stem[3] <= '9';
  constexpr std::array<std::string_view, 6> devices{"con", "prn", "aux", "nul", "conin$", "conout$"};
  const auto is_forbidden = [](char letter) {
    return (letter >= 0 && letter < ' ') || contains(R"(<>:"|?*\)", {&letter, 1});
  };
  return !is_port && std::ranges::count(devices, stem) == 0 && std::ranges::none_of(name, is_forbidden) &&
         (name == "." || (!name.ends_with('.') && !name.ends_with(' ')));
}

}  // namespace clr::os
