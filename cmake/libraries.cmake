# libfulmen, libfulmen_blas and libfulmen_llm: each shared and static, from one set of objects.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
set(blas_sources ${core_sources})
list(FILTER blas_sources INCLUDE REGEX "^src/blas/")
set(llm_sources ${core_sources})
list(FILTER llm_sources INCLUDE REGEX "^src/llm/")
list(FILTER core_sources EXCLUDE REGEX "^src/(blas|llm)/")
if(FULMEN_BUILD_GPU)
  list(REMOVE_ITEM core_sources src/gpu/left_out.c)
else()
  list(FILTER core_sources EXCLUDE REGEX "^src/(ptx/|gpu/(cuda|wgpu|kernels)/|api/cuda\\.c)")
endif()
if(NOT FULMEN_BUILD_GGUF)
  list(FILTER core_sources EXCLUDE REGEX "^src/gguf/")
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(FILTER core_sources EXCLUDE REGEX "^src/kernel/x86/")
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(FILTER core_sources EXCLUDE REGEX "^src/kernel/arm/")
endif()

# src/kernel/*/ISA.cmake sets ISA_flags, for the kernel files that have ISA as a word of their name.
# No other file gets an -m flag, so the library loads on any CPU of its architecture.
file(GLOB isa_files CONFIGURE_DEPENDS src/kernel/*/*.cmake)
set(isa_names "")
foreach(isa_file IN LISTS isa_files)
  include(${isa_file})
  get_filename_component(isa ${isa_file} NAME_WE)
  list(APPEND isa_names ${isa})
endforeach()
list(JOIN isa_names "|" isa_names)

# Two optimizations push a tile's sums out of their registers: clang turns loops over them into
# memset and memcpy, and gcc for Arm hoists loads before it allocates registers.
set(kernel_flags "")
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  set(kernel_flags -mllvm -disable-loop-idiom-all)
elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(kernel_flags -fno-schedule-insns)
endif()

# Skylake and its successors up to Comet Lake do not cache a decoded jump that touches a 32-byte
# boundary. A loop that ends in one loses up to a quarter of its speed.
include(CheckCCompilerFlag)
set(jump_flag -Wa,-mbranches-within-32B-boundaries)
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  set(jump_flag -mbranches-within-32B-boundaries)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  check_c_compiler_flag(${jump_flag} FULMEN_ALIGNS_JUMPS)
endif()

foreach(source IN LISTS core_sources blas_sources)
  if(FULMEN_ALIGNS_JUMPS AND source MATCHES "^src/(kernel|plan|gemm|api|blas)/")
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${jump_flag})
  endif()
  # Here the vectorizer would only merge the fields of descriptors, into wide loads that must wait
  # for narrow stores. gcc 12's also drops the rounding of a pair of doubles to float.
  if(source MATCHES "^src/(plan|gemm|api|blas)/")
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
  endif()
  if(source MATCHES "^src/kernel/")
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${kernel_flags})
  endif()
  if(source MATCHES "^src/kernel/.*[/_](${isa_names})[_.][^/]*$")
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${${CMAKE_MATCH_1}_flags})
  endif()
endforeach()

function(fulmen_compile_as_library target)
  target_include_directories(${target} BEFORE PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE
    _GNU_SOURCE $<$<BOOL:${FULMEN_EMULATE_AVX512}>:FULMEN_EMULATE_AVX512>)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fno-plt)
  # Link-time optimization would leave no machine code for fulmen_add_archive to work on.
  if(CMAKE_C_FLAGS MATCHES "-flto")
    target_compile_options(${target} PRIVATE -fno-lto)
  endif()
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
endfunction()

# NAME_static holds one object, in which the hidden symbols are local. In a plain archive they
# would clash with a program's own names, or be silently replaced by them.
function(fulmen_add_archive name)
  set(objects $<TARGET_OBJECTS:${name}_objects>)
  set(merged ${PROJECT_BINARY_DIR}/${CMAKE_CFG_INTDIR}/${name}.o)
  add_custom_command(OUTPUT ${merged}
    COMMAND ${CMAKE_LINKER} -r -o ${merged} ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
    DEPENDS ${name}_objects ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}_static STATIC ${merged})
  set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
endfunction()

# The targets NAME and NAME_static, which users know as fulmen::SHARED and fulmen::STATIC.
function(fulmen_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SHARED;STATIC" "SOURCES")
  add_library(${name}_objects OBJECT ${arg_SOURCES})
  fulmen_compile_as_library(${name}_objects)

  add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${arg_SHARED} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  add_library(fulmen::${arg_SHARED} ALIAS ${name})

  fulmen_add_archive(${name})
  set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${arg_STATIC})
  add_library(fulmen::${arg_STATIC} ALIAS ${name}_static)

  # A parent project builds only what it links to.
  if(NOT standalone AND NOT FULMEN_INSTALL)
    set_target_properties(${name}_objects ${name} ${name}_static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# One path serves both before and after installing. If CMake had to change it, it would pad it with
# empty entries, each of which makes the loader search the current folder.
function(fulmen_set_run_path target) # and the folders
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${ARGN})
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(fulmen_export_public_names_only target)
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/fulmen.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${PROJECT_BINARY_DIR}/fulmen.map)
endfunction()
configure_file(cmake/fulmen.map.in fulmen.map @ONLY)

fulmen_add_library(fulmen SHARED fulmen STATIC static SOURCES ${core_sources})
fulmen_export_public_names_only(fulmen)
foreach(target fulmen fulmen_static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE m ${CMAKE_DL_LIBS} -pthread)
endforeach()

# As in any BLAS, the symbols have no version.
fulmen_add_library(fulmen_blas SHARED blas STATIC blas_static SOURCES ${blas_sources})
target_link_libraries(fulmen_blas PRIVATE fulmen m ${CMAKE_DL_LIBS})
target_link_libraries(fulmen_blas_static PRIVATE fulmen_static)
fulmen_set_run_path(fulmen_blas "$ORIGIN")

# The same under the name of the system's BLAS, in a folder where only those who ask will find it.
if(standalone)
  add_library(fulmen_system_blas SHARED $<TARGET_OBJECTS:fulmen_blas_objects>)
  target_link_libraries(fulmen_system_blas PRIVATE fulmen m ${CMAKE_DL_LIBS})
  set_target_properties(fulmen_system_blas PROPERTIES
    OUTPUT_NAME blas SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY fulmen-blas)
  fulmen_set_run_path(fulmen_system_blas "$ORIGIN/..")
endif()

if(FULMEN_BUILD_LLM)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FOR_TEXT REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc jansson)
  fulmen_add_library(fulmen_llm SHARED llm STATIC llm_static SOURCES ${llm_sources})
  fulmen_export_public_names_only(fulmen_llm)
  target_link_libraries(fulmen_llm_objects PRIVATE PkgConfig::FOR_TEXT)
  target_link_libraries(fulmen_llm PUBLIC fulmen PRIVATE PkgConfig::FOR_TEXT m)
  target_link_libraries(fulmen_llm_static PUBLIC fulmen_static
    INTERFACE $<BUILD_INTERFACE:PkgConfig::FOR_TEXT> $<INSTALL_INTERFACE:-lpcre2-8> $<INSTALL_INTERFACE:-lutf8proc>
    $<INSTALL_INTERFACE:-ljansson>)
  fulmen_set_run_path(fulmen_llm "$ORIGIN")
endif()
