# Windows, with mingw-w64. See ../system.cmake.
if(NOT MINGW)
  message(FATAL_ERROR "Fulmen's kernels need GNU C: on Windows, build it with mingw-w64")
endif()
set(os_folders windows fallback)
set(os_libraries synchronization)
set(os_has_programs OFF)
set(os_probes_stack ON)
set(os_library_flags -Wno-attributes) # gcc warns that it ignores visibility
# Windows 8 brought WaitOnAddress. Its own printf lacks C99's formats, so mingw-w64's is used.
add_compile_definitions(_WIN32_WINNT=0x0602 __USE_MINGW_ANSI_STDIO=1)

if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND kernel_folder STREQUAL "x86")
  # On Windows gcc aligns the stack to 16 bytes only, and yet spills AVX registers there with
  # instructions that fault unless it has 32 or 64 (gcc's bug 54412). The assembler swaps those for
  # their unaligned twins, which are as fast.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-Wa,-muse-unaligned-vector-move FULMEN_UNALIGNS_MOVES)
  if(NOT FULMEN_UNALIGNS_MOVES)
    message(FATAL_ERROR "With gcc for Windows, the AVX kernels need binutils 2.38 or later")
  endif()
  list(APPEND os_library_flags -Wa,-muse-unaligned-vector-move)
endif()

# Windows has no run paths: a program finds the DLLs that lie beside it.
if(top_level AND NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# gcc ignores visibility here, so a script tells the linker which names to export. dllexport would
# not do, as the archives are made of the same objects. The compiler's own runtime is linked in, so
# that the DLLs need nothing but Windows.
function(fulmen_limit_exports target kind)
  set(public_names "global: fulmen_*; local: *;")
  set(blas_names "global: *; local: fm_*; __*;")
  set(script ${PROJECT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ ${${kind}_names} };\n")
  target_link_options(${target} PRIVATE -static)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
  endif()
endfunction()
