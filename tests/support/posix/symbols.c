#include "support/symbols.h"

#include <dlfcn.h>
#include <stddef.h>

void *find_our_routine(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

void *find_routine_in(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    return library ? dlsym(library, name) : NULL;
}
