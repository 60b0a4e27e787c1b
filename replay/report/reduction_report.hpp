#pragma once

#include "replay/reduce/reduce.hpp"

namespace clr {

std::string nothing_to_reduce_text(const Diagnosis& diagnosis);
/// Its own, and what the checks leave in doubt.
Remarks reduction_warnings(const Reduction& reduction);
std::string reduction_text(const Reduction& reduction, const std::string& output);
std::string reduction_json(const Reduction& reduction, const std::string& output);

}  // namespace clr
