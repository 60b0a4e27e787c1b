#include <filesystem>

#include "kernels/host.hpp"

std::string sample::own_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }
