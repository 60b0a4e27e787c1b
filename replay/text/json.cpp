#include "replay/text/json.hpp"

#include <nlohmann/json.hpp>

namespace clr {

std::string json_text(const Json& value, JsonLayout layout) {
  constexpr bool ascii_only = true;
  return value.dump(layout == JsonLayout::document ? 2 : -1, ' ', ascii_only, Json::error_handler_t::replace) +
         (layout == JsonLayout::bare ? "" : "\n");
}

std::string json_string(const std::string& text) { return json_text(text, JsonLayout::bare); }

}  // namespace clr
