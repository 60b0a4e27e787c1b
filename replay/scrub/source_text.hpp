#pragma once

// Edits of OpenCL C that leave every line at its number.

#include <functional>

#include "replay/source/tokens.hpp"

namespace clr {

/// Without comments, what "#if 0" leaves out, and whatever follows a zero byte.
std::string bare_source(std::string_view text);

/// The tokens after a directive's "#", with their offsets in the directive.
Tokens words_of_directive(const Token& directive);

/// The text with each of its tokens replaced by what `respell` makes of it.
std::string respelt(std::string_view text, const Tokens& tokens,
                    const std::function<std::string(const Token&)>& respell);

bool is_include(const Tokens& words);
/// With a name in quotes or angle brackets, and not a macro.
bool is_literal_include(const Tokens& words);

}  // namespace clr
