# Debian has no zstd or libpng for MinGW, so they are compiled from its source packages, which ./dev unpacks.

file(GLOB zstd_sources ${CLR_LIBRARY_SOURCES}/zstd/lib/common/*.c ${CLR_LIBRARY_SOURCES}/zstd/lib/*compress/*.c)
add_library(clr_zstd STATIC ${zstd_sources})
target_compile_definitions(clr_zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_NO_TRACE)
set(ZSTD_LIBRARY clr_zstd)

set(png_headers ${PROJECT_BINARY_DIR}/png)
configure_file(${CLR_LIBRARY_SOURCES}/png/scripts/pnglibconf.h.prebuilt ${png_headers}/pnglibconf.h COPYONLY)
file(GLOB png_sources ${CLR_LIBRARY_SOURCES}/png/png*.c)
list(FILTER png_sources EXCLUDE REGEX "pngtest")
add_library(clr_png STATIC ${png_sources})
target_include_directories(clr_png PRIVATE ${png_headers})
set(PNG_LIBRARY clr_png)

list(APPEND CLR_DEPENDENCY_INCLUDES ${CLR_LIBRARY_SOURCES}/zstd/lib ${CLR_LIBRARY_SOURCES}/png ${png_headers})
