# cmake -DOUTPUT=FILE.cpp -P Embed.cmake -- TEXT_FILE...: defines clr::assets::NAME for each.
# The folder that holds a file declares its name.
set(code "#include <string_view>\n")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  get_filename_component(name "${CMAKE_ARGV${index}}" NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ "${CMAKE_ARGV${index}}" text)
  string(APPEND code "namespace clr::assets { extern const std::string_view ${name} = R\"embedded(${text})embedded\"; }\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}")
