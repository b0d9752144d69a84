# libfulmen, libfulmen_blas and libfulmen_llm: each shared and static, from one set of objects.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/os/.*/")
fulmen_system_sources(os_sources src/os ${os_folders})
list(APPEND core_sources ${os_sources})
# Two files of the system's layer serve other products: hidden.c the BLAS, and racing.c the command.
set(command_os_sources ${os_sources})
list(FILTER command_os_sources INCLUDE REGEX "/racing\\.c$")
list(TRANSFORM command_os_sources PREPEND ${PROJECT_SOURCE_DIR}/)
set(blas_sources ${core_sources})
list(FILTER blas_sources INCLUDE REGEX "^src/(blas/|os/.*/hidden\\.c$)")
set(llm_sources ${core_sources})
list(FILTER llm_sources INCLUDE REGEX "^src/llm/")
list(FILTER core_sources EXCLUDE REGEX "^src/(blas/|llm/|os/.*/(hidden|racing)\\.c$)")
if(FULMEN_BUILD_GPU)
  list(REMOVE_ITEM core_sources src/gpu/left_out.c)
else()
  list(FILTER core_sources EXCLUDE REGEX "^src/(ptx/|gpu/(cuda|wgpu|kernels)/|api/cuda\\.c)")
endif()
if(NOT FULMEN_BUILD_GGUF)
  list(FILTER core_sources EXCLUDE REGEX "^src/gguf/")
endif()
foreach(folder x86 arm wasm)
  if(NOT folder STREQUAL kernel_folder)
    list(FILTER core_sources EXCLUDE REGEX "^src/kernel/${folder}/")
  endif()
endforeach()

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
if(kernel_folder STREQUAL "x86")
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
  target_compile_options(${target} PRIVATE ${os_library_flags})
  # Link-time optimization would leave no machine code for fulmen_add_archive to work on.
  if(CMAKE_C_FLAGS MATCHES "-flto")
    target_compile_options(${target} PRIVATE -fno-lto)
  endif()
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ${os_has_shared}
    INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
endfunction()

# With ELF, NAME_static holds one object, in which the hidden symbols are local. In a plain archive
# they can clash with a program's own names that start with fm_, or be silently replaced by them.
function(fulmen_add_archive name)
  set(objects $<TARGET_OBJECTS:${name}_objects>)
  if(os_is_elf)
    set(merged ${PROJECT_BINARY_DIR}/${CMAKE_CFG_INTDIR}/${name}.o)
    add_custom_command(OUTPUT ${merged}
      COMMAND ${CMAKE_LINKER} -r -o ${merged} ${objects}
      COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
      DEPENDS ${name}_objects ${objects} COMMAND_EXPAND_LISTS VERBATIM)
    set(objects ${merged})
  endif()
  add_library(${name}_static STATIC ${objects})
  set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
endfunction()

# The targets NAME and NAME_static, which users know as fulmen::SHARED and fulmen::STATIC. Where
# there are no shared libraries, the first stands for the second.
function(fulmen_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SHARED;STATIC;EXPORTS" "SOURCES;LINKS")
  add_library(${name}_objects OBJECT ${arg_SOURCES})
  fulmen_compile_as_library(${name}_objects)

  fulmen_add_archive(${name})
  set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${arg_STATIC})
  add_library(fulmen::${arg_STATIC} ALIAS ${name}_static)

  if(os_has_shared)
    add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
    set_target_properties(${name} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_link_libraries(${name} PRIVATE ${arg_LINKS})
    fulmen_limit_exports(${name} ${arg_EXPORTS})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${name}_static)
  endif()
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${arg_SHARED})
  add_library(fulmen::${arg_SHARED} ALIAS ${name})

  # A parent project builds only what it links to.
  if(NOT standalone AND NOT FULMEN_INSTALL)
    set_target_properties(${name}_objects ${name} ${name}_static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# One path serves both before and after installing. If CMake had to change it, it would pad it with
# empty entries, each of which makes the loader search the current folder.
function(fulmen_set_run_path target) # and the folders
  if(NOT os_origin)
    return()
  endif()
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${ARGN})
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

fulmen_add_library(fulmen SHARED fulmen STATIC static EXPORTS public
  SOURCES ${core_sources} LINKS ${os_libraries})
target_link_libraries(fulmen_static PRIVATE ${os_libraries})
foreach(target fulmen fulmen_static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()

fulmen_add_library(fulmen_blas SHARED blas STATIC blas_static EXPORTS blas
  SOURCES ${blas_sources} LINKS fulmen m ${CMAKE_DL_LIBS})
target_link_libraries(fulmen_blas_static PRIVATE fulmen_static)
fulmen_set_run_path(fulmen_blas "${os_origin}")

# The same under the name of the system's BLAS, in a folder where only those who ask will find it.
if(standalone AND os_is_elf)
  add_library(fulmen_system_blas SHARED $<TARGET_OBJECTS:fulmen_blas_objects>)
  target_link_libraries(fulmen_system_blas PRIVATE fulmen m ${CMAKE_DL_LIBS})
  set_target_properties(fulmen_system_blas PROPERTIES
    OUTPUT_NAME blas SOVERSION 3 LIBRARY_OUTPUT_DIRECTORY fulmen-blas)
  fulmen_set_run_path(fulmen_system_blas "${os_origin}/..")
endif()

if(FULMEN_BUILD_LLM)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FOR_TEXT REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc jansson)
  fulmen_add_library(fulmen_llm SHARED llm STATIC llm_static EXPORTS public
    SOURCES ${llm_sources} LINKS PkgConfig::FOR_TEXT m)
  target_link_libraries(fulmen_llm_objects PRIVATE PkgConfig::FOR_TEXT)
  target_link_libraries(fulmen_llm PUBLIC fulmen)
  target_link_libraries(fulmen_llm_static PUBLIC fulmen_static
    INTERFACE $<BUILD_INTERFACE:PkgConfig::FOR_TEXT> $<INSTALL_INTERFACE:-lpcre2-8> $<INSTALL_INTERFACE:-lutf8proc>
    $<INSTALL_INTERFACE:-ljansson>)
  fulmen_set_run_path(fulmen_llm "${os_origin}")
endif()
