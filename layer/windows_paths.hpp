#pragma once

// A trace spells the paths of included files alike on every system: in UTF-8, with forward slashes, and from one root.
// On Windows, C:\work\a.h is therefore recorded as /C/work/a.h and \\server\share as /UNC/server/share.

#include <string>

namespace clr::layer {

/// Each of these returns its argument on a system without drive letters.
std::string portable_path(std::string_view spelt);
std::string native_path(const std::string& portable);
/// With the names in its #include lines changed.
std::string portable_source(std::string source);
/// With the values of -I and -include changed, and those of -D that are whole paths which exist.
std::string portable_options(std::string options);

}  // namespace clr::layer
