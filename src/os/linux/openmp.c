#include "os/linux/openmp.h"

#include "os/library.h"
#include "os/linux/file.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct runtime {
    int (*count_places)(void);
    int (*count_cpus)(int place);
    void (*list_cpus)(int place, int *cpus);
} runtime;

/* A question makes LLVM's runtime initialize itself, so none is asked without cause. */
static bool is_binding_requested(void) {
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
           getenv("KMP_AFFINITY");
}

static bool read_place(const runtime *omp, int place, fm_cpu_set *cpus) {
    const int count = omp->count_cpus(place);
    int *numbers = count > 0 ? calloc((size_t)count, sizeof *numbers) : NULL;
    if (!numbers) return false;
    omp->list_cpus(place, numbers);
    for (int i = 0; i < count; i++)
        fm_add_cpu(cpus, numbers[i]);
    free(numbers);
    return true;
}

static void add_places_of(void *library, fm_cpu_set *cpus, const fm_cpu_set *main_mask) {
    runtime omp;
    if (!fm_bind_function(library, "omp_get_num_places", &omp.count_places) ||
        !fm_bind_function(library, "omp_get_place_num_procs", &omp.count_cpus) ||
        !fm_bind_function(library, "omp_get_place_proc_ids", &omp.list_cpus))
        return;
    const int places = omp.count_places();
    fm_cpu_set first = {0};
    if (places < 1 || !read_place(&omp, 0, &first) || !fm_same_cpus(&first, main_mask)) return;
    for (int place = 1; place < places; place++)
        read_place(&omp, place, cpus);
}

typedef struct search {
    int to_skip;
    char path[FM_PATH_BYTES];
} search;

/* Python's wheels rename their copies, to libgomp-a34b3233.so.1 for example. */
static int match_runtime(struct dl_phdr_info *library, size_t size, void *argument) {
    (void)size;
    search *s = argument;
    const char *path = library->dlpi_name;
    if (!path || !(strstr(path, "/libgomp") || strstr(path, "/libomp") || strstr(path, "/libiomp")))
        return 0;
    if (s->to_skip-- > 0) return 0;
    (void)snprintf(s->path, sizeof s->path, "%s", path);
    return 1;
}

/* The search is by file name because a runtime that came with a plugin is not in the global scope.
 * It starts afresh for each runtime, since dlopen inside dl_iterate_phdr can deadlock. */
void fm_add_openmp_places(fm_cpu_set *cpus, const fm_cpu_set *main_mask) {
    if (!is_binding_requested()) return;
    for (int index = 0;; index++) {
        search s = {.to_skip = index};
        if (!dl_iterate_phdr(match_runtime, &s)) return;
        void *library = dlopen(s.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!library) continue;
        add_places_of(library, cpus, main_mask);
        dlclose(library);
    }
}
