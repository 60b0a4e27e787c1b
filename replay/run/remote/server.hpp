#pragma once

#include <string_view>

namespace clr::remote {

inline constexpr std::string_view serve_option = "--serve";

/// Is the far end of a link over the standard streams, until the input ends. It then ends the process.
[[noreturn]] void serve();

}  // namespace clr::remote
