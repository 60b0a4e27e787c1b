# The toolchain for building on Linux for 64-bit Windows: the headers and libraries of MinGW-w64, with LLVM's tools.
# GNU's own take several times as long over object files of this format.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(target x86_64-w64-mingw32)
file(GLOB runtime /usr/lib/gcc/${target}/*-posix)
set(CMAKE_C_COMPILER clang)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_C_COMPILER_TARGET ${target})
set(CMAKE_CXX_COMPILER_TARGET ${target})
set(CMAKE_RC_COMPILER ${target}-windres)
# Its C++ library was compiled for emulated thread-local storage.
set(CMAKE_CXX_FLAGS_INIT "-femulated-tls -nostdinc++ -isystem ${runtime}/include/c++ -isystem ${runtime}/include/c++/${target}")
# That library defines type_info's operator ==, which its own header makes inline for C++20.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -pthread -L${runtime} -Wl,--allow-multiple-definition")
endforeach()
set(CMAKE_FIND_ROOT_PATH /usr/${target})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
