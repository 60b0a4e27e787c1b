#pragma once

// The files of these names in this folder, which the build embeds.

#include <string_view>

namespace clr::assets {

extern const std::string_view page_css;
extern const std::string_view commands_js;
extern const std::string_view value_map_js;
extern const std::string_view pictures_js;

}  // namespace clr::assets
