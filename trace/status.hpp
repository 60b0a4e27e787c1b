#pragma once

#include <cstdint>
#include <string>

namespace clr {

/// "CL_INVALID_VALUE (-30)".
std::string status_name(int32_t status);

}  // namespace clr
