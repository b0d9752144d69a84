/* For systems on which one library does not take over the symbols of another, so none is hidden. */
#include "os/hidden.h"

#include <stddef.h>

fm_any_function *fm_hidden_handler(const char *name) {
    (void)name;
    return NULL;
}

fm_any_function *fm_hidden_mkl_routine(const void *caller, const char *name) {
    (void)caller, (void)name;
    return NULL;
}
