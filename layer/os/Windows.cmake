set(entry_points ${PROJECT_SOURCE_DIR}/trace/entry_points.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${entry_points})
file(STRINGS ${entry_points} names REGEX "^CLR_ENTRY")
list(TRANSFORM names REPLACE "^CLR_ENTRY.([A-Za-z0-9]+).*" "\\1")
list(APPEND names clGetKernelSuggestedLocalWorkSize clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer
  clRecordVersion)
list(JOIN names "\n" exports)
file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\n${exports}\n")

# The stand-in is the whole recorder under the loader's name, so that one file is all that a user has to copy.
foreach(target clrecord clr_loader_stand_in)
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/exports.def)
  target_link_libraries(${target} PRIVATE clr_layer clr_own_runtime)
endforeach()
set_target_properties(clrecord PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(clr_loader_stand_in PROPERTIES
  PREFIX "" OUTPUT_NAME OpenCL RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLR_PRIVATE_DIR}/loader)

install(TARGETS clrecord RUNTIME DESTINATION lib)
install(TARGETS clr_loader_stand_in RUNTIME DESTINATION ${CLR_PRIVATE_DIR}/loader)
