# macOS, on Arm or on x86-64. See ../system.cmake.
if(processor MATCHES ";")
  message(FATAL_ERROR "Each architecture has kernels of its own: build for one of '${processor}' "
    "at a time, and join the results with lipo")
endif()
list(PREPEND os_folders macos)
set(os_origin @loader_path)
# CMake asks the running macOS whether it has run paths, so a cross build would get none.
set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
set(CMAKE_EXECUTABLE_RUNTIME_C_FLAG -Wl,-rpath,)
# Strict C11 would hide what Darwin has beyond that.
add_compile_definitions(_DARWIN_C_SOURCE)

# Visibility alone limits the exports. Each import names the library that it comes from, so one
# library never takes over the symbols of another.
function(fulmen_limit_exports target kind)
endfunction()
