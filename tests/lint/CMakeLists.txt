# The plug-ins have to be built with the headers of the very LLVM that clang-tidy runs on.
find_program(CLANG_TIDY clang-tidy REQUIRED)
file(REAL_PATH ${CLANG_TIDY} real_clang_tidy)
cmake_path(SET llvm_headers NORMALIZE ${real_clang_tidy}/../../include)

add_library(tidy_plugins MODULE defined_types.cpp own_code_only.cpp)
target_include_directories(tidy_plugins SYSTEM PRIVATE ${llvm_headers})
target_compile_options(tidy_plugins PRIVATE -fno-rtti)
