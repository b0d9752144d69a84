# WebAssembly with WASI: one thread, and static libraries only. See ../system.cmake.
set(os_folders wasi fallback)
set(os_libraries m)
set(os_has_shared OFF)
set(os_has_programs OFF)
