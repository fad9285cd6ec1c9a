# Every library that sbdiag uses, as the target sbdiag_dependencies. tools/install-deps installs them.

if(SBDIAG_LIBRARIES)
  file(GLOB archives ${SBDIAG_LIBRARIES}/lib/*)
  add_library(sbdiag_dependencies INTERFACE)
  target_include_directories(sbdiag_dependencies SYSTEM INTERFACE ${SBDIAG_LIBRARIES}/include)
  target_link_libraries(sbdiag_dependencies INTERFACE ${archives})
  target_link_options(sbdiag_dependencies INTERFACE -s)
  return()
endif()

if(APPLE)
  # Homebrew keeps these out of its main prefix, and macOS has no headers for its own libarchive.
  find_program(BREW brew)
  if(BREW)
    execute_process(COMMAND ${BREW} --prefix OUTPUT_VARIABLE brew_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND CMAKE_PREFIX_PATH ${brew_prefix}/opt/libarchive ${brew_prefix}/opt/sqlite ${brew_prefix})
  endif()
endif()

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
# toml++ is used as headers alone: Homebrew's library is built for exceptions, whose types it hides.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_package(LibArchive REQUIRED)
if(NOT APPLE)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
endif()
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(plist REQUIRED IMPORTED_TARGET libplist-2.0)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# Debian 12's RE2 has no CMake package.
find_package(re2 CONFIG QUIET)
if(NOT TARGET re2::re2)
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
  add_library(re2::re2 ALIAS PkgConfig::re2)
endif()

add_library(sbdiag_dependencies INTERFACE)
target_include_directories(sbdiag_dependencies SYSTEM INTERFACE ${TOML_INCLUDE_DIR})
target_link_libraries(sbdiag_dependencies INTERFACE
  CLI11::CLI11 nlohmann_json::nlohmann_json simdjson::simdjson PkgConfig::plist PkgConfig::utf8proc Iconv::Iconv
  Threads::Threads ${CMAKE_DL_LIBS})

if(SBDIAG_STATIC)
  include(${CMAKE_CURRENT_LIST_DIR}/static_libraries.cmake)
endif()
if(TARGET sbdiag_static_libraries)
  target_link_libraries(sbdiag_dependencies INTERFACE sbdiag_static_libraries)
else()
  target_link_libraries(sbdiag_dependencies INTERFACE
    absl::cord absl::flat_hash_map absl::flat_hash_set absl::status absl::statusor absl::str_format absl::strings
    absl::time re2::re2 LibArchive::LibArchive $<TARGET_NAME_IF_EXISTS:OpenSSL::Crypto> PkgConfig::sqlite
    PkgConfig::lz4)
endif()

if(NOT APPLE)
  pkg_check_modules(acl REQUIRED IMPORTED_TARGET libacl)
  target_link_libraries(sbdiag_dependencies INTERFACE PkgConfig::acl)
  # Abseil is dozens of shared libraries; loading only those in use shortens every start.
  target_link_options(sbdiag_dependencies INTERFACE LINKER:--as-needed)
endif()
