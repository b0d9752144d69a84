# Which of the C tests each system runs, and what they need there:
#
#   test_folders, tests_left_out   the folders of tests/, and patterns for files in them
#   test_libraries                 and linker flags, among them those with which threads are counted
#   clock_libraries                what a program needs for clock_gettime
#   export_all_symbols             the flag with which a shared library can see a program's
#   keep_unused_libraries          the flag for that, if the linker would drop them
set(test_folders api blas gemm guard kernel os pool)
set(needs_linux "os/test_(affinity|quota|topology)" "api/test_quiet_arithmetic"
  "guard/test_float_modes")
set(needs_posix "os/test_(cancel|environment|ranks|unload)" ".*/test_stack" "gemm/test_strassen"
  "guard/test_environment")
set(needs_windows "os/windows/.*")
set(test_libraries ${os_libraries})
set(clock_libraries "")
set(export_all_symbols "")
set(keep_unused_libraries "")
if(os_is_elf)
  set(keep_unused_libraries LINKER:--no-as-needed)
endif()

if("linux" IN_LIST os_folders)
  file(GLOB test_folders RELATIVE ${PROJECT_SOURCE_DIR}/tests CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/tests/*)
  set(tests_left_out ${needs_windows})
  list(APPEND test_libraries -Wl,--wrap=pthread_create)
elseif(WIN32)
  set(tests_left_out ${needs_linux} ${needs_posix})
  add_compile_definitions(WIN32_LEAN_AND_MEAN)
  add_compile_options(-Wno-format) # cmocka has its messages checked as if for Windows' own printf
  set(clock_libraries -static -pthread)
  list(APPEND test_libraries ${clock_libraries} -Wl,--wrap=__imp_CreateThread)
  set(export_all_symbols LINKER:--export-all-symbols)
elseif(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  set(test_folders api blas guard kernel os)
  set(tests_left_out ${needs_linux} ${needs_posix} ${needs_windows}
    "blas/test_(factorizations|routines)")
  # cmocka leaves a test by longjmp, which WebAssembly does with exceptions. It also sets handlers
  # for signals, of which there are none, and would define a uintptr_t of its own.
  add_compile_options(-mexception-handling "SHELL:-mllvm -wasm-enable-sjlj")
  add_compile_definitions(_WASI_EMULATED_SIGNAL _UINTPTR_T)
  list(APPEND test_libraries -mexception-handling wasi-emulated-signal)
else()
  set(tests_left_out ${needs_linux} ${needs_windows})
  if(NOT os_is_elf)
    list(APPEND tests_left_out pool/test_waking) # it needs the linker's --wrap
  endif()
endif()
