#pragma once

#include "replay/reduce/reduce.hpp"

namespace clr {

std::string reduction_text(const Reduction& reduction, const std::string& output);
std::string reduction_json(const Reduction& reduction, const std::string& output);

}  // namespace clr
