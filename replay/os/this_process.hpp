#pragma once

// This process's own variables, streams, memory and libraries.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trace/os/system.hpp"

namespace clr {

/// Empty if it is unset.
inline std::string environment_variable(const char* name) { return os::variable(name).value_or(""); }

namespace os {

/// Between the paths in a variable.
extern const char list_separator;
/// The ICD loader, if it can be told to load just one driver. Otherwise null, and a driver is used directly.
extern const char* const opencl_loader;
/// Whether a driver's compiler takes relative paths from the folder that its process has changed to.
extern const bool drivers_follow_working_folder;

/// The first thing that each of our programs does.
void prepare_process();

std::vector<std::string> environment_names();
/// An empty value unsets it. No other thread may be running.
void set_environment_variable(const std::string& name, const std::string& value);
/// To files that exist, and are added to.
void redirect_standard_streams(const std::string& input, const std::string& output, const std::string& errors);
bool has_file_size_limit();

/// In bytes, like the next two.
uint64_t physical_memory();
uint64_t resident_memory();
/// What the user lets resident_memory() rise to.
uint64_t resident_memory_limit();
/// How much of some memory is going to be touched.
enum class Density : uint8_t { sparse, full };
/// Page-aligned, and for a large size not reserved. Throws std::bad_alloc.
std::shared_ptr<void> zeroed_memory(uint64_t size, Density density = Density::sparse);

/// Its symbols stay out of the way of other libraries. Null on a failure, which library_error() then explains.
void* open_library(const std::string& name);
std::string library_error();
void close_library(void* library);
/// Null if it has none of that name.
void* find_symbol(void* library, const char* name);
/// Where it was found. Empty for null.
std::string library_path(void* library);
/// As library_path() names them. Some may be no files.
std::vector<std::string> loaded_libraries();

}  // namespace os
}  // namespace clr
