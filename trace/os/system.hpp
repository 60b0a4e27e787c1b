#pragma once

#include <optional>
#include <string>

namespace clr::os {

/// The operating system, its version and the processor's architecture, in words.
std::string system_name();

/// Nothing if it is unset.
std::optional<std::string> variable(const char* name);

/// Whether paths may have drive letters and backslashes.
bool has_drive_letters();
/// A file name that an application has put into its source or options, which may be in the system's own code page.
std::string name_as_utf8(std::string_view name);
/// Whether one part of a path, which may come from another system, can name a plain file here.
bool can_name_file(std::string_view name);

}  // namespace clr::os
