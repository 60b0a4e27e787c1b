add_library(clr_includes STATIC includes.cpp macros.cpp windows_paths.cpp)
clr_share_headers(clr_includes trace)
target_link_libraries(clr_includes PUBLIC clr_trace)

clr_glob(layer_sources *.cpp os/*.cpp window/*.cpp)
list(FILTER layer_sources EXCLUDE REGEX "/(includes|macros|windows_paths|loader_stand_in)\\.cpp$")
add_library(clr_layer OBJECT ${layer_sources})
clr_share_headers(clr_layer layer)
target_link_libraries(clr_layer PUBLIC clr_includes)

# Each of these makes the libraries clrecord and clr_loader_stand_in.
if(WIN32)
  include(os/Windows.cmake)
else()
  include(os/Posix.cmake)
endif()
