#include "os/library.h"

#include "os/windows/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getenv would give the path in the legacy code page, which lacks most of Unicode. */
const char *fm_library_named_by(const char *variable) {
    static _Thread_local char path[4096];
    wchar_t *name = fm_widen(variable);
    const wchar_t *value = name ? _wgetenv(name) : NULL;
    free(name);
    if (!value) return NULL;
    return WideCharToMultiByte(CP_UTF8, 0, value, -1, path, sizeof path, NULL, NULL) ? path : NULL;
}

/* A bare name is looked for beside the program and in the system's folder, and never in the current
 * folder, where anyone may have left a file of that name. */
void *fm_open_library(const char *name, const char **why) {
    static _Thread_local char reason[400];
    const bool is_path = strpbrk(name, "/\\");
    const DWORD folders =
        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_path ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0);
    wchar_t *wide = is_path ? fm_widen_path(name) : fm_widen(name);
    HMODULE library = wide ? LoadLibraryExW(wide, NULL, folders) : NULL;
    if (!library) (void)snprintf(reason, sizeof reason, "%s: %s", name, fm_windows_error());
    *why = library ? "" : reason;
    free(wide);
    return library;
}

bool fm_bind_function(void *library, const char *name, void *pointer) {
    const FARPROC address = GetProcAddress(library, name);
    memcpy(pointer, (const void *)&address, sizeof address);
    return address != NULL;
}
