# What differs between systems is in files whose names end in _posix or _windows.

if(WIN32)
  enable_language(C RC)
  set(clr_other_system posix)
else()
  set(clr_other_system windows)
endif()

# clr_glob(VARIABLE PATTERN...) lists the files that match, but for those of the other system.
function(clr_glob variable)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  list(FILTER files EXCLUDE REGEX "_${clr_other_system}\\.cpp$")
  set(${variable} ${files} PARENT_SCOPE)
endfunction()
