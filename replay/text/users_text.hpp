#pragma once

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

/// The content of a file that a user has saved, as plain_text() gives it. Throws Error if it is no UTF-8 text.
inline std::string users_text(std::string_view content, const std::string& path) {
  if (content.find('\0') != std::string_view::npos)
    throw Error(formatted("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path));
  return plain_text(content);
}

}  // namespace clr
