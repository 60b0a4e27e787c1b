#pragma once

#include <string>

namespace clr {

/// The first word of the build options that could make a compiler load code, or read more options from a file; empty if
/// there is none. Drivers disagree about quotes, so a word counts however it is quoted.
std::string plug_in_option(std::string_view options);

}  // namespace clr
