cmake_minimum_required(VERSION 3.18)

file(STRINGS include/fulmen/status.h version_line REGEX "^#define FULMEN_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")

# The kernels unroll themselves, so -O3 would only make the rest of the code larger.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(top_level ON)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
  set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Compiler flags of Release builds")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  set(top_level OFF)
endif()

# With a VERSION, project() would lend it to a parent project that has none.
project(Fulmen LANGUAGES C)
set(PROJECT_VERSION ${version})
string(REGEX MATCH "^[0-9]+" PROJECT_VERSION_MAJOR ${version})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/fulmen/status.h)

# A parent project gets only the libraries that need nothing else. So does the Python package
# (SKBUILD), unless those for language models are there.
if(top_level AND NOT SKBUILD)
  set(standalone ON)
else()
  set(standalone OFF)
endif()

option(FULMEN_GENERIC_POSIX "On Linux, use only the POSIX layer that macOS uses" OFF)
if(NOT top_level)
  include(cmake/subproject.cmake)
endif()
include(cmake/system.cmake)
if(standalone AND os_has_programs)
  set(programs_default ON)
else()
  set(programs_default OFF)
endif()

option(FULMEN_BUILD_GPU "Build the CUDA and wgpu back ends, and the PTX builder" ON)
option(FULMEN_BUILD_GGUF "Build the GGUF reader" ON)
if(programs_default AND FULMEN_BUILD_GGUF)
  set(llm_default ON)
elseif(top_level AND os_has_programs AND FULMEN_BUILD_GGUF)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(OPTIONAL QUIET libpcre2-8 libutf8proc jansson)
  endif()
  set(llm_default ${OPTIONAL_FOUND})
else()
  set(llm_default OFF)
endif()
option(FULMEN_BUILD_LLM "Build libfulmen_llm, which needs PCRE2, utf8proc and Jansson" ${llm_default})
option(FULMEN_BUILD_CLI "Build the fulmen command, which needs Jansson" ${programs_default})
option(FULMEN_INSTALL "Add install rules" ${standalone})
option(FULMEN_BUILD_TESTS "Build the tests, which need cmocka, and the examples" OFF)
option(FULMEN_WERROR "Treat warnings as errors" OFF)
option(FULMEN_EMULATE_AVX512 "For tests: run the AVX-512 kernels on AVX2, through SIMDe" OFF)

if((FULMEN_BUILD_LLM OR FULMEN_BUILD_CLI OR SKBUILD) AND NOT os_has_programs)
  message(FATAL_ERROR "For ${CMAKE_SYSTEM_NAME}, only libfulmen and libfulmen_blas can be built")
endif()
if(FULMEN_BUILD_LLM AND NOT FULMEN_BUILD_GGUF)
  message(FATAL_ERROR "FULMEN_BUILD_LLM needs FULMEN_BUILD_GGUF: turn both on, or both off")
endif()
if(FULMEN_BUILD_TESTS AND NOT (FULMEN_BUILD_GPU AND FULMEN_BUILD_GGUF))
  message(FATAL_ERROR "FULMEN_BUILD_TESTS needs FULMEN_BUILD_GPU and FULMEN_BUILD_GGUF")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# A fused multiply-add rounds differently, so the code asks for each one that it wants.
add_compile_options(-ffp-contract=off -Wall -Wextra $<$<BOOL:${FULMEN_WERROR}>:-Werror>)

# A frame that is larger than a page touches each of its pages in turn. On a stack that is too
# small it then faults on the guard page, and cannot step over that into other memory.
include(CheckCCompilerFlag)
if(NOT os_probes_stack)
  check_c_compiler_flag("-Werror -fstack-clash-protection" FULMEN_PROBES_STACK)
endif()
if(FULMEN_PROBES_STACK)
  add_compile_options(-fstack-clash-protection)
  # For Arm, gcc would count on a guard of 64 KiB, which a coroutine's stack seldom has.
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    add_compile_options(--param=stack-clash-protection-guard-size=12)
  endif()
endif()

include(cmake/libraries.cmake)

if(FULMEN_BUILD_CLI)
  add_subdirectory(cli)
endif()

if(FULMEN_INSTALL)
  include(cmake/install.cmake)
  if(top_level)
    include(cmake/packages.cmake)
  endif()
endif()

if(SKBUILD AND top_level)
  add_subdirectory(python)
endif()

if(FULMEN_BUILD_TESTS)
  enable_testing()
  include(cmake/tests_by_system.cmake)
  add_subdirectory(tests)
  add_subdirectory(examples)
  # What some tests need beyond that: simulators, mock libraries, fuzzers.
  foreach(folder IN LISTS test_folders)
    include(tests/${folder}/extra.cmake OPTIONAL)
  endforeach()
endif()
