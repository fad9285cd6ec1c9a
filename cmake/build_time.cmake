# Most of the time that a file takes to compile goes on the libraries' headers and on templates that its neighbours
# need too. So each folder is compiled as one unit, and the names in its unnamed namespaces must differ.
# tools/check-macos compiles every file alone, which keeps their includes complete.

# These see every line of a large input. The rest run once for each incident, and optimising them for speed would take
# a third longer.
set(hot_folders text io facts bundle parse agents collect privacy)

# A precompiled header holds for one set of flags, so the hot and the cold folders are a `group` each. clang-tidy reads
# the sanitized build's commands, and should not depend on one.
function(share_headers target group)
  get_property(first GLOBAL PROPERTY sbdiag_shares_${group})
  if(SBDIAG_SANITIZE OR SBDIAG_FUZZERS OR NOT SBDIAG_UNITY)
    return()
  elseif(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <memory> <mutex> <set>
      <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h> <absl/status/statusor.h>
      <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/time/time.h> ${ARGN})
    set_property(GLOBAL PROPERTY sbdiag_shares_${group} ${target})
  endif()
endfunction()

function(compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SBDIAG_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  string(REPLACE sbdiag_ "" folder ${target})
  if(folder IN_LIST hot_folders)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # In so large a unit GCC soon stops inlining, even the methods of a string. Sessions then take a tenth longer.
      target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:--param=inline-unit-growth=150>)
    endif()
    share_headers(${target} hot)
  else()
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
      # Otherwise -Os copies strings with `rep movsb`, which is slow on short ones, and the linker shares that code.
      target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-mstringop-strategy=libcall>)
    endif()
    share_headers(${target} cold <nlohmann/json.hpp>)
  endif()
endfunction()

# Adds the sources, which are in lib/, to `library`.
function(add_folders library)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/lib OUTPUT_VARIABLE name)
    string(REGEX REPLACE "^([a-z]+)/.*" "sbdiag_\\1" part ${name})
    if(NOT TARGET ${part})
      add_library(${part} OBJECT)
      target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR})
      target_link_libraries(${part} PRIVATE sbdiag_dependencies)
      compile_as_one(${part})
      target_sources(${library} PRIVATE $<TARGET_OBJECTS:${part}>)
    endif()
    target_sources(${part} PRIVATE ${source})
  endforeach()
endfunction()
