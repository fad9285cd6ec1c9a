# The libraries of a released program, as static archives, from the sources that `fetch` has put in SOURCES.
# Installing gives the prefix that the main project takes as SBDIAG_LIBRARIES.
cmake_minimum_required(VERSION 3.25)
project(sbdiag_libraries C CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-w -ffunction-sections -fdata-sections)

# library(NAME PACKAGE FILES glob... [EXCEPT regex] [INCLUDES folder...] [DEFINES definition...] [HEADERS file...])
function(library name package)
  cmake_parse_arguments(PARSE_ARGV 2 given "" EXCEPT "FILES;INCLUDES;DEFINES;HEADERS")
  foreach(paths IN ITEMS given_FILES given_INCLUDES given_HEADERS)
    list(TRANSFORM ${paths} PREPEND ${SOURCES}/${package}/)
  endforeach()
  file(GLOB files ${given_FILES})
  if(given_EXCEPT)
    list(FILTER files EXCLUDE REGEX "(${given_EXCEPT})[^/]*$")
  endif()
  add_library(${name} ${files})
  target_include_directories(${name} PUBLIC ${given_INCLUDES})
  target_compile_definitions(${name} PRIVATE ${given_DEFINES})
  install(TARGETS ${name} DESTINATION lib)
  install(FILES ${given_HEADERS} DESTINATION include)
endfunction()

function(headers folder)
  install(DIRECTORY ${folder} DESTINATION include FILES_MATCHING REGEX "\\.(h|hpp|inc|inl)$")
endfunction()

library(sqlite3 libsqlite3-dev FILES sqlite3.c HEADERS sqlite3.h DEFINES SQLITE_OMIT_LOAD_EXTENSION
  SQLITE_ENABLE_LOCKING_STYLE=0 SQLITE_DEFAULT_MEMSTATUS=0)
target_compile_options(sqlite3 PRIVATE -Os)
# zlib takes any Mac for one from before Mac OS X, which had no fdopen.
library(z zlib1g-dev FILES *.c EXCEPT /gz INCLUDES . DEFINES fdopen=fdopen)
library(bz2 libbz2-dev FILES blocksort.c bzlib.c *compress.c *table.c huffman.c INCLUDES .)
library(lz4 liblz4-dev FILES lib/lz4.c HEADERS lib/lz4.h)
library(zstd libzstd-dev FILES lib/common/*.c lib/*compress/*.c INCLUDES lib DEFINES ZSTD_DISABLE_ASM)
library(utf8proc libutf8proc-dev FILES utf8proc.c HEADERS utf8proc.h)
library(plist libplist-dev FILES src/*.c libcnary/node*.c INCLUDES include src libcnary/include
  DEFINES _GNU_SOURCE HAVE_MEMMEM HAVE_STRPTIME HAVE_GMTIME_R HAVE_LOCALTIME_R HAVE_TM_TM_GMTOFF HAVE_TM_TM_ZONE __LITTLE_ENDIAN__)
library(simdjson libsimdjson-dev FILES singleheader/simdjson.cpp HEADERS singleheader/simdjson.h)
library(re2 libre2-dev FILES re2/*.cc util/rune.cc util/strutil.cc INCLUDES .)
set(parts base base/internal container/internal debugging debugging/internal hash/internal numeric profiling/internal
  status strings strings/internal strings/internal/str_format synchronization synchronization/internal time
  time/internal/cctz/src types)
list(TRANSFORM parts REPLACE "(.+)" "absl/\\1/*.cc")
library(absl libabsl-dev FILES ${parts} EXCEPT "test|benchmark|print_hash" INCLUDES .)
if(LINUX)
  file(WRITE ${PROJECT_BINARY_DIR}/acl/config.h "#define EXPORT\n")
  file(COPY ${SOURCES}/libacl1-dev/include/acl.h DESTINATION ${PROJECT_BINARY_DIR}/acl/public/sys)
  file(COPY ${SOURCES}/libacl1-dev/include/libacl.h DESTINATION ${PROJECT_BINARY_DIR}/acl/public/acl)
  library(acl libacl1-dev FILES libacl/*.c libmisc/*.c EXCEPT "perm_copy|acl_error|walk_tree" INCLUDES libacl include)
  target_include_directories(acl PRIVATE ${PROJECT_BINARY_DIR}/acl ${PROJECT_BINARY_DIR}/acl/public)
  target_compile_options(acl PRIVATE -include config.h)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/acl/public/ DESTINATION include)
  install(CODE "foreach(name sys/acl.h acl/libacl.h)
    file(READ \${CMAKE_INSTALL_PREFIX}/include/\${name} text)
    string(REPLACE EXPORT extern text \"\${text}\")
    file(WRITE \${CMAKE_INSTALL_PREFIX}/include/\${name} \"\${text}\")
  endforeach()")
  # Only its SHA-256 is linked, which uses the processor's own instructions. A Mac has that in libSystem.
  install(FILES /usr/lib/x86_64-linux-gnu/libcrypto.a DESTINATION lib)
  # Zig's runtime lacks the check of the processor that lib/text/vectorised.h needs.
  install(FILES /usr/lib/gcc/x86_64-linux-gnu/12/libgcc.a DESTINATION lib)
  headers(/usr/include/openssl)
  headers(/usr/include/x86_64-linux-gnu/openssl)
else()
  install(FILES libiconv.tbd DESTINATION lib)
  headers(macos-headers/)
endif()
foreach(folder IN ITEMS libabsl-dev/absl libre2-dev/re2 libplist-dev/include/plist)
  headers(${SOURCES}/${folder})
endforeach()
foreach(folder IN ITEMS CLI nlohmann toml++)
  headers(/usr/include/${folder})
endforeach()

# These two would examine the system with hundreds of trial builds. This is what every platform of ours has.
set(present
  CTYPE_H ERRNO_H FCNTL_H INTTYPES_H LANGINFO_H LIMITS_H LOCALE_H POLL_H PTHREAD_H SIGNAL_H STDARG_H STDBOOL_H
  STDINT_H STDLIB_H STRING_H STRINGS_H SYS_STAT_H SYS_TIME_H SYS_TYPES_H SYS_WAIT_H TIME_H UNISTD_H WCHAR_H WCTYPE_H
  ZLIB_H BZLIB_H LZMA_H ZSTD_H FCNTL GMTIME_R LOCALTIME_R MBRTOWC MEMMOVE MKSTEMP NL_LANGINFO POLL SETLOCALE STRCHR
  STRDUP STRERROR STRFTIME STRRCHR TIMEGM WCHAR_T WCRTOMB WCSCMP WCSCPY WCSLEN WCTOMB WMEMCMP WMEMCPY WMEMMOVE EILSEQ
  INTMAX_T UINTMAX_T LONG_LONG_INT UNSIGNED_LONG_LONG LIBZ LIBBZ2 LIBLZMA LIBZSTD LIBZSTD_COMPRESSOR DECL_INT32_MAX
  DECL_INT32_MIN DECL_INT64_MAX DECL_INT64_MIN DECL_INTMAX_MAX DECL_INTMAX_MIN DECL_SIZE_MAX DECL_SSIZE_MAX
  DECL_UINT32_MAX DECL_UINT64_MAX DECL_UINTMAX_MAX CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 DECODERS DECODER_LZMA1
  DECODER_LZMA2 DECODER_DELTA DECODER_X86 DECODER_ARM64)
list(TRANSFORM present PREPEND HAVE_)
set(parts api common check lz lzma rangecoder delta simple)
list(TRANSFORM parts PREPEND src/liblzma/)
list(TRANSFORM parts APPEND /*.c OUTPUT_VARIABLE files)
library(lzma liblzma-dev FILES ${files} EXCEPT "tablegen|_small|_mt|outqueue|hardware" INCLUDES ${parts} src/common
  DEFINES ${present} SIZEOF_SIZE_T=8)
library(archive libarchive-dev FILES libarchive/*.c HEADERS libarchive/archive.h libarchive/archive_entry.h
  EXCEPT "_disk|windows|blake2|_extract|_match|_open_f|_entry_copy_bhfi|format_(7zip|cab|iso|lha|mtree|rar|warc|xar)"
  DEFINES ${present} _GNU_SOURCE __LIBARCHIVE_CONFIG_H_INCLUDED SIZEOF_WCHAR_T=4 "PLATFORM_CONFIG_H=<stddef.h>"
  $<IF:$<BOOL:${LINUX}>,MAJOR_IN_SYSMACROS,HAVE_ARC4RANDOM_BUF>)
target_link_libraries(archive PRIVATE z bz2 zstd lzma)
