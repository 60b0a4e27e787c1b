#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace clr {

using Json = nlohmann::ordered_json;

enum class JsonLayout : unsigned char { document, line, bare };

/// All ASCII, with bytes that are not UTF-8 replaced. It ends in a newline unless it is bare.
std::string json_text(const Json& value, JsonLayout layout = JsonLayout::document);
/// Quoted.
std::string json_string(const std::string& text);

}  // namespace clr
