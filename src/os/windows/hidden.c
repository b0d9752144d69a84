#include "os/hidden.h"

#include <windows.h>

fm_any_function *fm_hidden_handler(const char *name) {
    static const char landmark = 0;
    HMODULE program = GetModuleHandleW(NULL), ours = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       (const void *)&landmark, &ours);
    /* A program that is linked to the archive may export our own handler, which is the caller. */
    return program == ours ? NULL : (fm_any_function *)GetProcAddress(program, name);
}

/* Each import names its DLL, so code that was linked to MKL never comes here. */
fm_any_function *fm_hidden_mkl_routine(const void *caller, const char *name) {
    (void)caller, (void)name;
    return NULL;
}
