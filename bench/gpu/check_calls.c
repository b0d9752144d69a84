/* Checks whole calls on a back end, from the host's memory. On wgpu they reach every shader. */
#include "trial.h"

#include "format/blocks.h"
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run_trial(fulmen_backend backend, bool packs, trial t) {
    begin_trial(&t);
    fulmen_options options = {.size = sizeof options,
                              .backend = backend,
                              .bias = t.has_bias ? t.bias.view.data : NULL,
                              .activation = t.activation};
    fulmen_packed *packed = NULL;
    if (packs) must(fulmen_pack(&t.b.view, &options, &packed));
    options.packed_b = packed;
    must(fulmen_matmul(t.alpha, &t.a.view, packs ? NULL : &t.b.view, t.beta, &t.c.view, &options));
    fulmen_packed_free(packed);
    return judge_trial(&t, fm_backend_name(backend));
}

/* With terms of one sign, what tensor cores truncate adds up. The guard must allow for that, and
 * a second run must give the same bits. */
static int check_long_sums(fulmen_backend backend, fulmen_type type, shape s) {
    const matrix a = random_matrix(type, s.m, s.k, false, DENSE),
                 b = random_matrix(type, s.k, s.n, true, DENSE);
    for (const matrix *x = &a; x; x = x == &a ? &b : NULL)
        for (int64_t i = fm_size_of(type) - 1; i < x->bytes; i += fm_size_of(type))
            x->memory[i] &= 0x7f;
    const matrix c[] = {random_matrix(FULMEN_F32, s.m, s.n, false, DENSE),
                        random_matrix(FULMEN_F32, s.m, s.n, false, DENSE)};
    fulmen_options options = {
        .size = sizeof options, .backend = backend, .guard = FULMEN_GUARD_FULL};
    const char *fault =
        fulmen_matmul(1, &a.view, &b.view, 0, &c[0].view, &options) ? fulmen_last_error() : NULL;
    options.guard = FULMEN_GUARD_FAST;
    if (!fault && fulmen_matmul(1, &a.view, &b.view, 0, &c[1].view, &options))
        fault = fulmen_last_error();
    if (!fault && memcmp(c[0].memory, c[1].memory, (size_t)c[0].bytes) != 0)
        fault = "two runs differ";
    if (fault)
        printf("FAILED %s, long sums in %s: %s\n", fm_backend_name(backend), name_of(type), fault);
    free(a.memory), free(b.memory), free(c[0].memory), free(c[1].memory);
    return fault != NULL;
}

int check_calls(fulmen_backend backend, bool is_quick) {
    static const fulmen_type pairs[][2] = {
        {FULMEN_F32, FULMEN_F32},  {FULMEN_F16, FULMEN_F16},  {FULMEN_BF16, FULMEN_BF16},
        {FULMEN_F32, FULMEN_F16},  {FULMEN_F32, FULMEN_BF16}, {FULMEN_F32, FULMEN_Q4_0},
        {FULMEN_F32, FULMEN_Q8_0}, {FULMEN_F32, FULMEN_Q4_K}, {FULMEN_F32, FULMEN_Q6_K}};
    printf("\n## Calls on %s\n\n", fm_backend_name(backend));
    int failures = 0, calls = 0;
    for (size_t pair = 0; pair < FM_COUNT(pairs); pair++) {
        for (int i = 0; i < (is_quick ? 2 : 10); i++, calls++) {
            const shape sizes[] = {{3, is_quick ? 37 : 777, is_quick ? 70 : 3000},
                                   {is_quick ? 18 : 301, is_quick ? 20 : 523, is_quick ? 40 : 700}};
            const trial t = {sizes[i % 2],
                             pairs[pair][0],
                             pairs[pair][1],
                             i & 2,
                             i & 4,
                             (spacing)(calls % 3),
                             .alpha = calls % 5 ? 1 : -0.5F,
                             .beta = (float)(calls % 3),
                             .has_bias = calls % 7 < 3,
                             .activation = (fulmen_activation)(calls / 2 % 4)};
            failures += run_trial(backend, is_quick ? calls % 4 < 2 : i >= 8, t);
        }
    }
    for (size_t pair = 0; !is_quick && pair < 3; pair++, calls += 3) {
        /* Large enough to go in bands, whose copies overlap the kernels. */
        const trial t = {
            {5000, 1100, 1030}, pairs[pair][0], pairs[pair][1], .alpha = 1, .beta = (float)pair};
        failures += run_trial(backend, pair == 1, t);
        failures += check_long_sums(backend, pairs[pair][1], (shape){2, 64, 65536});
        failures += check_long_sums(backend, pairs[pair][1], (shape){1536, 1536, 4096});
    }
    printf("%d calls, %d failures\n", calls, failures);
    return failures;
}
