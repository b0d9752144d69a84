/* Races fulmen_run_prepared against the kernel that LIBXSMM compiles for a shape, on one thread.
 *
 * Usage: prepared_race LIBXSMM.so ROUNDS SIDE...
 * For each cube it prints the side, then Fulmen's and LIBXSMM's nanoseconds in each round. */
#include <fulmen/fulmen.h>

#include <dlfcn.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_SIDE = 64, ELEMENTS = MOST_SIDE * MOST_SIDE, STAGGER = 272 };

typedef void xsmm_kernel(const float *a, const float *b, float *c, ...);
typedef xsmm_kernel *xsmm_dispatch(int m, int n, int k, const int *lda, const int *ldb,
                                   const int *ldc, const float *alpha, const float *beta,
                                   const int *flags, const int *prefetch);

/* No two start alike within a page, where loads would wait for unrelated stores. */
static struct {
    alignas(64) float a[ELEMENTS + STAGGER], b[ELEMENTS + STAGGER], c[ELEMENTS], theirs[ELEMENTS];
} x;

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* LIBXSMM is column-major, so B and A change places. */
static int race(xsmm_dispatch *dispatch, int side, long rounds) {
    const fulmen_matrix square = fulmen_dense(NULL, FULMEN_F32, side, side);
    const float one = 1, zero = 0;
    const int none = 0, calls = 20000000 / (side * side * side + 200);
    xsmm_kernel *kernel =
        dispatch(side, side, side, &side, &side, &side, &one, &zero, &none, &none);
    fulmen_prepared *prepared = NULL;
    if (!kernel || fulmen_prepare(1, &square, &square, 0, &square, NULL, &prepared)) return 1;
    kernel(x.b, x.a, x.theirs);
    int status = fulmen_run_prepared(prepared, x.a, x.b, x.c);
    for (int i = 0; i < side * side; i++)
        status |= x.c[i] != x.theirs[i];
    printf("%d", side);
    for (long round = 0; round < rounds; round++) {
        const double start = nanoseconds();
        for (int i = 0; i < calls; i++)
            fulmen_run_prepared(prepared, x.a, x.b, x.c);
        const double middle = nanoseconds();
        for (int i = 0; i < calls; i++)
            kernel(x.b, x.a, x.c);
        printf(" %f %f", (middle - start) / calls, (nanoseconds() - middle) / calls);
    }
    putchar('\n');
    fulmen_prepared_free(prepared);
    return status;
}

int main(int argc, char **argv) {
    void *library = argc > 3 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    void *symbol = library ? dlsym(library, "libxsmm_smmdispatch") : NULL;
    if (!symbol) {
        fprintf(stderr, "prepared_race: %s\n", argc > 3 ? dlerror() : "too few arguments");
        return 1;
    }
    xsmm_dispatch *dispatch = NULL;
    memcpy(&dispatch, &symbol, sizeof symbol);
    for (int i = 0; i < ELEMENTS; i++)
        x.a[i] = (float)(i % 7 - 3), x.b[i] = (float)(i % 5 - 2);
    for (int i = 3; i < argc; i++) {
        const long side = strtol(argv[i], NULL, 10);
        if (side < 1 || side > MOST_SIDE || race(dispatch, (int)side, strtol(argv[2], NULL, 10))) {
            fprintf(stderr, "prepared_race: the side %s is refused, or the results differ\n",
                    argv[i]);
            return 1;
        }
    }
    return 0;
}
