#include <windows.h>

#include <filesystem>

#include "kernels/host.hpp"

std::string sample::own_folder() {
  std::wstring path(MAX_PATH, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), MAX_PATH));
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  // Without its drive, a driver that runs under Wine understands it too.
  const bool needs_drive = folder.root_name() != std::filesystem::current_path().root_name();
  return (needs_drive ? folder : "/" / folder.relative_path()).generic_string();
}
