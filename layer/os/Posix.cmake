# The exports carry the loader's symbol versions: a preloaded symbol with another version is silently passed over.
set(entry_points ${PROJECT_SOURCE_DIR}/trace/entry_points.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${entry_points})
set(extra_1.0 "clGetLayerInfo; clInitLayer; clInitLayerWithProperties; clDeinitLayer; clRecordVersion; local: *;")
set(extra_3.1 "clGetKernelSuggestedLocalWorkSize;")
set(exports "")
set(versions "")
foreach(version 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1)
  file(STRINGS ${entry_points} lines REGEX "^CLR_ENTRY.*\"${version}\"")
  set(names "")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "cl[A-Za-z0-9]+" name "${line}")
    string(APPEND names "${name}; ")
  endforeach()
  string(APPEND exports "OPENCL_${version} { global: ${names}${extra_${version}} };\n")
  string(APPEND versions "OPENCL_${version} { };\n")
endforeach()
file(CONFIGURE OUTPUT exports.map CONTENT "${exports}")
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")

add_library(clrecord SHARED)
target_link_libraries(clrecord PRIVATE clr_layer clr_own_runtime)
target_link_options(clrecord PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(clrecord PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(clr_loader_stand_in SHARED loader_stand_in.cpp)
target_link_libraries(clr_loader_stand_in PRIVATE clrecord clr_own_runtime)
target_link_options(clr_loader_stand_in PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map LINKER:--no-as-needed)
set_target_properties(clr_loader_stand_in PROPERTIES
  OUTPUT_NAME OpenCL SOVERSION 1 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../.."
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLR_PRIVATE_DIR}/loader)

install(TARGETS clrecord LIBRARY DESTINATION lib)
install(TARGETS clr_loader_stand_in LIBRARY DESTINATION ${CLR_PRIVATE_DIR}/loader)
