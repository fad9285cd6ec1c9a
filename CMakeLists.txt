cmake_minimum_required(VERSION 3.25)

file(STRINGS lib/facts/version.h version_line REGEX "kVersion =")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(sbdiag VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Finds out what is behind \"Operation not permitted\"")

option(SBDIAG_TESTS "Build the tests" OFF)
option(SBDIAG_FUZZERS "Build the libFuzzer targets (needs Clang)" OFF)
option(SBDIAG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SBDIAG_STATIC "Link Debian's static libraries where they exist, for a quicker start" ON)
option(SBDIAG_UNITY "Compile each folder as one unit, which takes a third of the time" ON)
option(SBDIAG_WERROR "Treat warnings as errors" OFF)
set(SBDIAG_LIBRARIES "" CACHE PATH "Take every library from this prefix, which tools/release makes")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these inside its own std::string and std::optional (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18 AND LINUX
   AND NOT SBDIAG_LIBRARIES)
  # Clang 18 changed how some templates are mangled, and distributions build Abseil with GCC.
  # libstdc++ 12's std::stable_sort calls a function that it has itself deprecated.
  add_compile_options(-fclang-abi-compat=17 -Wno-deprecated-declarations)
endif()
if(SBDIAG_LIBRARIES)
  # Zig's headers for macOS raise the first, and the libraries' own the second.
  add_compile_options(-Wno-nullability-completeness -Wno-deprecated-declarations -ffunction-sections -fdata-sections)
endif()
if(SBDIAG_WERROR)
  add_compile_options(-Werror)
endif()
if(SBDIAG_SANITIZE OR SBDIAG_FUZZERS)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(SBDIAG_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # For lib/text/vectorised.h. musl's loader cannot choose between them.
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__GLIBC__ features.h SBDIAG_HAS_GLIBC)
  add_compile_definitions($<$<BOOL:${SBDIAG_HAS_GLIBC}>:SBDIAG_AVX2_CLONES>)
endif()

include(cmake/dependencies.cmake)

file(GLOB_RECURSE rule_files CONFIGURE_DEPENDS rules/*.json)
add_custom_command(
  OUTPUT embedded_rules.cc
  COMMAND ${CMAKE_COMMAND} -DRULES=${PROJECT_SOURCE_DIR}/rules -DOUTPUT=embedded_rules.cc
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_rules.cmake
  DEPENDS ${rule_files} cmake/embed_rules.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS lib/*.cc)
if(APPLE)
  list(FILTER library_sources EXCLUDE REGEX "/lib/host/linux/")
else()
  list(FILTER library_sources EXCLUDE REGEX "/lib/host/darwin/")
endif()
add_library(sbdiag_core STATIC embedded_rules.cc)
target_include_directories(sbdiag_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sbdiag_core PUBLIC sbdiag_dependencies)

include(cmake/build_time.cmake)
add_folders(sbdiag_core ${library_sources})

file(GLOB command_sources CONFIGURE_DEPENDS tools/sbdiag/*.cc)
add_executable(sbdiag ${command_sources})
target_link_libraries(sbdiag PRIVATE sbdiag_core)
compile_as_one(sbdiag)

if(NOT SBDIAG_SANITIZE AND NOT SBDIAG_FUZZERS AND NOT SBDIAG_LIBRARIES)
  include(cmake/packaging.cmake)
endif()

if(SBDIAG_TESTS OR SBDIAG_FUZZERS)
  enable_testing()
  add_subdirectory(tests)
endif()
