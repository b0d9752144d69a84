#include "support/symbols.h"

#include <windows.h>

void *find_our_routine(const char *name) {
    return find_routine_in("libfulmen_blas.dll", name);
}

void *find_routine_in(const char *path, const char *name) {
    HMODULE library = LoadLibraryA(path);
    return library ? (void *)GetProcAddress(library, name) : NULL;
}
