#include "os/library.h"

#include "os/cancel.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *fm_library_named_by(const char *variable) {
#if defined(__linux__)
    return secure_getenv(variable);
#else
    return issetugid() ? NULL : getenv(variable);
#endif
}

void *fm_open_library(const char *name, const char **why) {
    const int cancel_state = fm_disable_cancel();
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    fm_restore_cancel(cancel_state);
    const char *reason = library ? NULL : dlerror();
    *why = reason ? reason : "";
    return library;
}

bool fm_bind_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}
