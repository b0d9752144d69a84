#include "os/library.h"

#include <stdlib.h>
#include <string.h>

const char *fm_library_named_by(const char *variable) {
    return getenv(variable);
}

void *fm_open_library(const char *name, const char **why) {
    (void)name;
    *why = "WebAssembly cannot load libraries";
    return NULL;
}

bool fm_bind_function(void *library, const char *name, void *pointer) {
    (void)library, (void)name;
    memset(pointer, 0, sizeof(void (*)(void)));
    return false;
}
