#pragma once

// Paths as text are UTF-8 with forward slashes on every system. These conversions hold whatever the process's code
// page.

#include <filesystem>

namespace clr {

inline std::filesystem::path path_of(std::string_view text) { return std::u8string(text.begin(), text.end()); }

inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

}  // namespace clr
