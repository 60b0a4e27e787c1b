#pragma once

#include <functional>
#include <optional>

#include "trace/types.hpp"

namespace clr {

/// A module without its source text and the commands that made it, and with its other strings, which name files,
/// passed through `mask`. Nothing if the bytes are not SPIR-V.
std::optional<Bytes> without_debug_text(ByteSpan module, const std::function<std::string(std::string_view)>& mask);

}  // namespace clr
