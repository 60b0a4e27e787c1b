// What the OpenCL C specification leaves to a device: the results that are only bounded in ULP, those that are defined
// by the implementation, and those that are undefined for some operands.
#pragma once

#include <string_view>

#include "replay/instrument/protocol.hpp"

namespace clr {

struct Latitude {
  uint32_t kinds = 0;
  uint32_t ulps = 0;      ///< In single precision. The other precisions allow no more.
  std::string_view rule;  ///< Names a macro of runtime/latitude.cl, for what depends on the operands.
  /// If no run can try what devices make of it, a phrase that says what it is.
  std::string_view unfollowed;
  bool concerns_integers = false;  ///< The rule holds for integers. Otherwise an overload for those is exact.
};

/// For a built-in function, an operator or a predefined macro. Whatever is not in the table is exact.
Latitude latitude_of(std::string_view name);

}  // namespace clr
