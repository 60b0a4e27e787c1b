#pragma once

#include <cstdint>
#include <string>

namespace clr {

/// "CL_INVALID_VALUE (-30)".
std::string status_name(int32_t status);
/// Whether a build, compile or link got as far as the compiler, as opposed to being a wrong call.
bool is_compiler_failure(int32_t status);

}  // namespace clr
