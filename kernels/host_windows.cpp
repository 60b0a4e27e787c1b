#include <windows.h>

#include <filesystem>

#include "kernels/host.hpp"

std::string sample::own_folder() {
  std::wstring path(MAX_PATH, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), MAX_PATH));
  return std::filesystem::path(path).parent_path().generic_string();
}
