# For the ISA.cmake of an instruction set that some compilers in use do not know.
include_guard()
include(CheckCSourceCompiles)

# Leaves out an instruction set's kernels if the compiler or the assembler is too old for `code`.
function(fulmen_kernel_needs isa code)
  set(sources ${core_sources})
  list(FILTER sources EXCLUDE REGEX "^src/kernel/.*[/_]${isa}[_.][^/]*$")
  if(sources STREQUAL core_sources) # it belongs to another architecture
    return()
  endif()
  string(TOUPPER ${isa} name)
  list(JOIN ${isa}_flags " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_c_source_compiles("${code}" FULMEN_COMPILES_${name})
  if(NOT FULMEN_COMPILES_${name})
    set(core_sources ${sources} PARENT_SCOPE)
    set_property(SOURCE src/kernel/registry.c APPEND PROPERTY COMPILE_DEFINITIONS FM_WITHOUT_${name})
  endif()
endfunction()
