#pragma once

#include <string>

namespace clr {

/// Whether the word means something to OpenCL C or to a vendor's compiler. The built-in functions, types and constants
/// are those of libclang's headers, and are not known without it.
bool is_reserved_word(const std::string& word);

}  // namespace clr
