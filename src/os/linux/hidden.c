#include "os/hidden.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct search {
    int skipped;
    char *path;
} search;

static int take_path(struct dl_phdr_info *library, size_t size, void *argument) {
    (void)size;
    search *s = argument;
    if (s->skipped-- > 0) return 0;
    s->path = strdup(library->dlpi_name);
    return 1;
}

/* In the order of loading; NULL after the last. The caller frees it. Opening a library from within
 * dl_iterate_phdr could deadlock. */
static char *path_of_library(int index) {
    search s = {index, NULL};
    (void)dl_iterate_phdr(take_path, &s);
    return s.path;
}

/* dlsym also looks in the library's dependencies. */
static void *own_symbol(void *library, const char *path, const char *name) {
    Dl_info home;
    void *symbol = dlsym(library, name);
    return symbol && dladdr(symbol, &home) && strcmp(home.dli_fname, path) == 0 ? symbol : NULL;
}

static bool is_in_this_library(const void *symbol) {
    static const char landmark = 0;
    Dl_info theirs, ours;
    return dladdr(symbol, &theirs) && dladdr(&landmark, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

fm_any_function *fm_hidden_handler(const char *name) {
    fm_any_function *handler = NULL;
    bool is_found = false;
    char *path = NULL;
    /* Library 0 is the program, whose own handler is never hidden. */
    for (int i = 1; !is_found && (path = path_of_library(i)); i++) {
        void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = library ? own_symbol(library, path, name) : NULL;
        is_found = symbol && !is_in_this_library(symbol);
        if (is_found && !own_symbol(library, path, "dgemm_") &&
            !own_symbol(library, path, "cblas_dgemm") && !own_symbol(library, path, "dgetrf_"))
            memcpy((void *)&handler, (void *)&symbol, sizeof handler);
        if (library) (void)dlclose(library);
        free(path);
    }
    return handler;
}

static void *find_in_mkl(const void *caller, const char *name) {
    Dl_info home;
    void *library = dladdr(caller, &home) ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *scope = library, *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol || is_in_this_library(symbol)) scope = RTLD_NEXT, symbol = dlsym(scope, name);
    const bool is_mkl = symbol && dlsym(scope, "MKL_Get_Version_String");
    if (library) (void)dlclose(library);
    return is_mkl ? symbol : NULL;
}

fm_any_function *fm_hidden_mkl_routine(const void *caller, const char *name) {
    enum { REMEMBERED = 16 }; /* asking the loader takes microseconds */
    static _Thread_local struct answer {
        const void *caller;
        const char *name;
        void *symbol;
    } answers[REMEMBERED];
    static _Thread_local int oldest;
    const struct answer *found = answers;
    while (found < answers + REMEMBERED && (found->caller != caller || found->name != name))
        found++;
    if (found == answers + REMEMBERED) {
        found = &answers[oldest];
        answers[oldest] = (struct answer){caller, name, find_in_mkl(caller, name)};
        oldest = (oldest + 1) % REMEMBERED;
    }
    fm_any_function *routine = NULL;
    memcpy((void *)&routine, (const void *)&found->symbol, sizeof routine);
    return routine;
}
