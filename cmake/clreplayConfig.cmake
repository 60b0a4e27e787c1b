# find_package(clreplay) gives the program as clreplay::clreplay, and:
#
#   clreplay_add_tests(PATH... [DEVICES D...] [REFERENCE D] [PREFIX TEXT] [OPTIONS OPTION...])
#
# which adds a test for each trace under the paths on each device, named PREFIX + the trace [+ @ + the device]. The
# options go to "clreplay check". Traces are looked for again at each build.

cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.25)

if(NOT TARGET clreplay::clreplay)
  get_filename_component(clreplay_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/clreplay" ABSOLUTE)
  if(NOT EXISTS "${clreplay_EXECUTABLE}")
    # This file was reached through a link, such as /lib.
    get_filename_component(clreplay_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
    get_filename_component(clreplay_EXECUTABLE "${clreplay_EXECUTABLE}/../../../bin/clreplay" ABSOLUTE)
  endif()
  add_executable(clreplay::clreplay IMPORTED)
  set_target_properties(clreplay::clreplay PROPERTIES IMPORTED_LOCATION "${clreplay_EXECUTABLE}")
endif()

function(_clreplay_add_test name trace)
  # Under a project's older policies, CTest cannot read such characters in a name.
  string(REGEX REPLACE "[][ \t\n\"#$();\\]" "_" name "${name}")
  add_test(NAME "${name}" COMMAND clreplay::clreplay check "${trace}" --jobs 1 ${ARGN})
  # The first word of the output is the check's own, whatever a trace holds.
  set_tests_properties("${name}" PROPERTIES LABELS clreplay SKIP_REGULAR_EXPRESSION "^(skipped|known): ")
endfunction()

function(clreplay_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "REFERENCE;PREFIX" "DEVICES;OPTIONS")
  if(NOT DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clreplay_add_tests needs a trace, or a folder of them")
  endif()
  if(DEFINED given_REFERENCE)
    list(APPEND given_OPTIONS --reference "${given_REFERENCE}")
  endif()
  foreach(path IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(path "${path}" ABSOLUTE)
    get_filename_component(parent "${path}" DIRECTORY)
    set(traces "")
    if(IS_DIRECTORY "${path}")
      file(GLOB_RECURSE traces FOLLOW_SYMLINKS CONFIGURE_DEPENDS "${path}/*.[cC][lL][tT][rR][aA][cC][eE]")
    elseif(EXISTS "${path}")
      set(traces "${path}")
    endif()
    if(traces STREQUAL "")
      message(FATAL_ERROR "clreplay_add_tests: there are no traces (*.cltrace) in ${path}")
    endif()
    foreach(trace IN LISTS traces)
      file(RELATIVE_PATH name "${parent}" "${trace}")
      string(REGEX REPLACE "\\.cltrace$" "" name "${given_PREFIX}${name}")
      if(NOT DEFINED given_DEVICES)
        _clreplay_add_test("${name}" "${trace}" ${given_OPTIONS})
      endif()
      foreach(device IN LISTS given_DEVICES)
        _clreplay_add_test("${name}@${device}" "${trace}" --device "${device}" ${given_OPTIONS})
      endforeach()
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
