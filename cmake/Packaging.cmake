# What is installed beside the programs, and the packages that hold it all.

install(FILES README.md DESTINATION share/doc/clreplay)
install(DIRECTORY docs DESTINATION share/doc/clreplay)
install(PROGRAMS replay/archive/check.sbatch DESTINATION share/clreplay)
# These libraries are compiled in, so their notices travel with the programs.
set(libraries libcereal-dev libcli11-dev libfmt-dev libpng-dev libtomlplusplus-dev libxxhash-dev libzstd-dev
  nlohmann-json3-dev opencl-c-headers zlib1g-dev)
if(MINGW)
  list(APPEND libraries mingw-w64-x86-64-dev)
endif()
foreach(library IN LISTS libraries)
  if(EXISTS /usr/share/doc/${library}/copyright)
    file(REAL_PATH /usr/share/doc/${library}/copyright notice)
    install(FILES ${notice} DESTINATION share/doc/clreplay/notices RENAME ${library})
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(clreplayConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/clreplayConfig.cmake ${PROJECT_BINARY_DIR}/clreplayConfigVersion.cmake
  DESTINATION lib/cmake/clreplay)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME clreplay-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
if(WIN32)
  set(CPACK_GENERATOR ZIP)
  set(CPACK_PACKAGE_FILE_NAME clreplay-${PROJECT_VERSION}-windows-x86_64)
endif()
set(CPACK_PACKAGE_CONTACT "The clreplay maintainers" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Record, replay and diagnose OpenCL applications")
set(CPACK_PACKAGE_DESCRIPTION "Records an unmodified OpenCL application into one trace, replays it on any
device, compares the results, and tells whether the kernel, the host program
or the driver is at fault.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The loader and libclang are opened at run time, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
set(libclang_packages libclang-dev)
if(LIBCLANG_INCLUDE MATCHES "/llvm-([0-9]+)/")
  set(libclang_packages "libclang1-${CMAKE_MATCH_1}, libclang-common-${CMAKE_MATCH_1}-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd, oclgrind, ${libclang_packages}, cpp")
include(CPack)
