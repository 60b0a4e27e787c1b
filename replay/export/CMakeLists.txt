# The helpers of exported programs are source files in their own languages, embedded as text.
file(READ runtime.c runtime_c)
file(READ runtime.py runtime_py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtime.c runtime.py)
file(CONFIGURE OUTPUT runtimes.cpp @ONLY CONTENT [[
#include "replay/export/language.hpp"
const std::string_view clr::assets::runtime_c = R"embedded(@runtime_c@)embedded";
const std::string_view clr::assets::runtime_py = R"embedded(@runtime_py@)embedded";
]])
target_sources(clr_replay PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/runtimes.cpp)
