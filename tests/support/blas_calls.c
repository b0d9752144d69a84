#include "support/blas_calls.h"

#include "support/harness.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Flags: t is any transpose, y is N or T, h is N or C, u is uplo, d is diag and s is side.
 * Integers: m, n and k are sides, N is a long vector's length, w is a band's width, L a leading
 * dimension, i any increment and I a positive one. a and b are alpha and beta. */
const blas_routine blas_routines[] = {
    {"sdcz", "swap", "NAiBi"},
    {"sdcz", "copy", "NAiBi"},
    {"sdcz", "scal", "NaAI"},
    {"c", "sscal", "NaAI"},
    {"z", "dscal", "NaAI"},
    {"sdcz", "axpy", "NaAiBi"},
    {"sd", "rot", "NAiBiab"},
    {"c", "srot", "NAiBiab"},
    {"z", "drot", "NAiBiab"},
    {"sdcz", "gemv", "tmnaALBibCi"},
    {"sdcz", "gbmv", "tmnwwaALBibCi"},
    {"sd", "symv", "unaALBibCi"},
    {"cz", "hemv", "unaALBibCi"},
    {"sd", "sbmv", "unwaALBibCi"},
    {"cz", "hbmv", "unwaALBibCi"},
    {"sd", "spmv", "unaABibCi"},
    {"cz", "hpmv", "unaABibCi"},
    {"sdcz", "trmv", "utdnALBi"},
    {"sdcz", "tbmv", "utdnwALBi"},
    {"sdcz", "tpmv", "utdnABi"},
    {"sdcz", "trsv", "utdnALBi"},
    {"sd", "ger", "mnaAiBiCL"},
    {"cz", "geru", "mnaAiBiCL"},
    {"cz", "gerc", "mnaAiBiCL"},
    {"sd", "syr", "unaBiCL"},
    {"cz", "her", "unaBiCL"},
    {"sd", "spr2", "unaAiBiC"},
    {"cz", "hpr2", "unaAiBiC"},
    {"sd", "syr2", "unaAiBiCL"},
    {"cz", "her2", "unaAiBiCL"},
    {"sdcz", "gemm", "ttmnkaALBLbCL"},
    {"sdcz", "symm", "sumnaALBLbCL"},
    {"cz", "hemm", "sumnaALBLbCL"},
    {"sdcz", "syrk", "uynkaALbCL"},
    {"cz", "herk", "uhnkaALbCL"},
    {"sdcz", "syr2k", "uynkaALBLbCL"},
    {"cz", "her2k", "uhnkaALBLbCL"},
    {"sdcz", "trmm", "sutdmnaALBL"},
    {"sdcz", "trsm", "sutdmnaALBL"},
};
const int blas_routine_count = COUNT(blas_routines);

static void set_real(const blas_call *call, void *array, size_t i, double value) {
    if (call->is_double)
        ((double *)array)[i] = value;
    else
        ((float *)array)[i] = (float)value;
}

static int random_side(int largest, uint64_t *random) {
    const int most = one_in(random, 2) ? largest : one_in(random, 2) ? 9 : 50;
    return (int)random_between(random, most == largest ? most / 2 : 1, most);
}

static char random_flag(char kind, uint64_t *random) {
    static const char *const choices[] = {"tNTC", "yNT", "hNC", "uUL", "dNU", "sLR"};
    for (int i = 0; i < COUNT(choices); i++)
        if (choices[i][0] == kind)
            return choices[i][random_between(random, 1, (int64_t)strlen(choices[i]) - 1)];
    return 0;
}

/* Returns the largest side, or a long vector's equivalent. */
static int choose_flags_and_sizes(blas_call *call, int largest, uint64_t *random) {
    int side = 4;
    for (int i = 0; call->pattern[i]; i++) {
        const char kind = call->pattern[i];
        int *value = &call->integers[i];
        call->flags[i] = random_flag(kind, random);
        if (strchr("mnkN", kind)) *value = random_side(largest, random);
        if (*value > side) side = *value;
        if (kind == 'N') *value = (int)random_between(random, 1, *value * *value / 3 + 1);
        if (kind == 'w') *value = (int)random_between(random, 0, (side - 1) / 2);
        if (kind == 'i' || kind == 'I') *value = one_in(random, 3) ? 3 : 1;
        if (kind == 'i' && one_in(random, 5)) *value = -*value;
    }
    return side;
}

static void fill_operands(blas_call *call, int side, int ld, uint64_t *random) {
    const size_t parts = call->is_complex ? 2 : 1, reals = parts * (size_t)side * (size_t)ld;
    const bool has_diag = strchr(call->pattern, 'd');
    call->bytes = reals * (call->is_double ? sizeof(double) : sizeof(float));
    for (int x = 0; x < BLAS_ARRAYS; x++) {
        call->arrays[x] = must_allocate(call->bytes);
        const double scale = x == 0 && has_diag ? 2.0 / side : 1;
        for (size_t i = 0; i < reals; i++)
            set_real(call, call->arrays[x], i, scale * random_real(random));
    }
    for (size_t i = 0; has_diag && i < (size_t)side; i++)
        set_real(call, call->arrays[0], parts * i * (size_t)(ld + 1), 2 + random_real(random));
    for (int s = 0; s < 2; s++) {
        const bool is_plain = one_in(random, 3);
        set_real(call, call->scalars[s], 0, is_plain ? one_in(random, 2) : random_real(random));
        set_real(call, call->scalars[s], 1, is_plain ? 0 : random_real(random));
    }
}

blas_call blas_call_create(const blas_routine *routine, char letter, int largest,
                           uint64_t *random) {
    blas_call call = {.pattern = routine->pattern,
                      .is_double = strchr("dz", letter),
                      .is_complex = strchr("cz", letter)};
    (void)snprintf(call.symbol, sizeof call.symbol, "%c%s_", letter, routine->name);
    call.terms = choose_flags_and_sizes(&call, largest, random);
    const int ld = call.terms + (int)random_between(random, 0, 3);
    fill_operands(&call, call.terms, ld, random);
    char *text = call.description + sprintf(call.description, "%s", call.symbol);
    for (int i = 0; call.pattern[i]; i++) {
        if (call.pattern[i] == 'L') call.integers[i] = ld;
        if (call.flags[i])
            text += sprintf(text, " %c", call.flags[i]);
        else if (!strchr("abABC", call.pattern[i]))
            text += sprintf(text, " %d", call.integers[i]);
    }
    return call;
}

void blas_call_free(blas_call *call) {
    for (int x = 0; x < BLAS_ARRAYS; x++)
        free(call->arrays[x]);
}

/* A routine ignores the arguments beyond its own, among which Fortran has the flags' lengths. */
void blas_call_run(const blas_call *call, void *function, char *memory) {
    typedef const void *p;
    enum { LENGTHS = 2 };
    p x[MOST_BLAS_ARGUMENTS + LENGTHS];
    for (int i = 0; i < COUNT(x); i++)
        x[i] = (p)1;
    for (int i = 0; i < BLAS_ARRAYS; i++)
        memcpy(memory + i * call->bytes, call->arrays[i], call->bytes);
    for (int i = 0; call->pattern[i]; i++) {
        const char kind = call->pattern[i];
        x[i] = strchr("ABC", kind)  ? (p)(memory + (kind - 'A') * call->bytes)
               : strchr("ab", kind) ? (p)call->scalars[kind - 'a']
               : call->flags[i]     ? (p)&call->flags[i]
                                    : (p)&call->integers[i];
    }
    void (*routine)(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p) = NULL;
    memcpy((void *)&routine, (void *)&function, sizeof routine);
    routine(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13],
            x[14]);
}

bool is_type_under_test(char letter) {
    const char *name = getenv("FULMEN_KERNEL");
    fulmen_kernel_info k = {.size = sizeof k};
    for (int i = 0; name && fulmen_get_kernel(i, &k) == FULMEN_OK; i++)
        if (strcmp(k.name, name) == 0) return (k.type == FULMEN_F64) == !!strchr("dz", letter);
    return true;
}
