/* Shared libraries, opened at run time. Thread-safe. */
#ifndef FM_OS_LIBRARY_H
#define FM_OS_LIBRARY_H

#include <stdbool.h>

/* FM_LIBRARY_FILE gives the file name that this system's linker gives to a library. */
#if defined(_WIN32)
#define FM_LIBRARY_FILE(stem) stem ".dll"
#define FM_CUDA_DRIVER_FILE "nvcuda.dll"
#elif defined(__APPLE__)
#define FM_LIBRARY_FILE(stem) "lib" stem ".dylib"
#define FM_CUDA_DRIVER_FILE "libcuda.dylib"
#else
#define FM_LIBRARY_FILE(stem) "lib" stem ".so"
#define FM_CUDA_DRIVER_FILE "libcuda.so.1" /* not libcuda.so, which is often the toolkit's stub */
#endif

/* The path in an environment variable, which lasts until this thread next calls this. NULL if it is
 * unset, and in a privileged program, which must not run code that its caller names. */
const char *fm_library_named_by(const char *variable);

/* `name` is a path in UTF-8, or a file for the system's loader to find. NULL on failure, and then
 * *why is the loader's reason, until this thread next calls it. A library is never closed: drivers
 * leave threads and exit handlers behind. */
void *fm_open_library(const char *name, const char **why);

/* Stores the address of a function in the function pointer at `pointer`; false if it is absent. */
bool fm_bind_function(void *library, const char *name, void *pointer);

#endif
