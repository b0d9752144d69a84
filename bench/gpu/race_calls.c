/* Times whole calls from the host's memory on each back end, beside what the cost model predicts,
 * and shows what `auto` would lose by its choice. */
#include "operands.h"

#include "gpu/gpu.h"
#include "os/clock.h"

#include <fulmen/plan.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct call {
    shape shape;
    fulmen_type type;
    bool is_packed;
} call;

static double time_on(fulmen_backend backend, const call *x, const matrix operands[3]) {
    fulmen_options options = {.size = sizeof options, .backend = backend};
    fulmen_packed *packed = NULL;
    if (x->is_packed) must(fulmen_pack(&operands[1].view, &options, &packed));
    options.packed_b = packed;
    double seconds[1 + ROUNDS];
    for (int round = 0; round <= ROUNDS; round++) { /* the first compiles and allocates */
        const int64_t start = fm_now();
        int64_t calls = 0;
        for (; calls == 0 || fm_now() - start < 2000000; calls++)
            must(fulmen_matmul(1, &operands[0].view, packed ? NULL : &operands[1].view, 0,
                               &operands[2].view, &options));
        seconds[round] = 1e-9 * (double)(fm_now() - start) / (double)calls;
    }
    fulmen_packed_free(packed);
    return median_of(seconds + 1);
}

static fulmen_prediction predict(fulmen_backend backend, const call *x, const matrix operands[3]) {
    const fulmen_options options = {.size = sizeof options, .backend = backend};
    fulmen_prediction prediction = {.size = sizeof prediction};
    must(fulmen_predict(&operands[0].view, &operands[1].view, 0, &operands[2].view,
                        x->is_packed ? FULMEN_B_RESIDENT : FULMEN_B_PLAIN, &options, &prediction));
    return prediction;
}

static void race(const call *x, const bool *has_backend) {
    const shape s = x->shape;
    const matrix operands[] = {random_matrix(partner_of(x->type), s.m, s.k, false, DENSE),
                               random_matrix(x->type, s.k, s.n, x->is_packed, DENSE),
                               random_matrix(FULMEN_F32, s.m, s.n, false, DENSE)};
    printf("| %s | %" PRId64 "x%" PRId64 "x%" PRId64 " | %s |", name_of(x->type), s.m, s.n, s.k,
           x->is_packed ? "packed" : "plain");
    double seconds[FULMEN_BACKEND_AUTO] = {0}, best = INFINITY;
    for (fulmen_backend backend = FULMEN_BACKEND_CPU; backend < FULMEN_BACKEND_AUTO; backend++) {
        if (has_backend[backend]) {
            seconds[backend] = time_on(backend, x, operands), best = fmin(best, seconds[backend]);
            printf(" %.3f (%.3f)", 1e3 * seconds[backend],
                   1e3 * predict(backend, x, operands).seconds);
        }
        printf(" |");
    }
    const fulmen_backend chosen = predict(FULMEN_BACKEND_AUTO, x, operands).backend;
    printf(" %s | %.2f |\n", fm_backend_name(chosen), best / seconds[chosen]);
    for (size_t i = 0; i < FM_COUNT(operands); i++)
        free(operands[i].memory);
}

int race_whole_calls(const bool *has_backend) {
    static const call calls[] = {
        {{128, 128, 128}, FULMEN_F32, false},    {{256, 256, 256}, FULMEN_F32, false},
        {{512, 512, 512}, FULMEN_F32, false},    {{1024, 1024, 1024}, FULMEN_F32, false},
        {{2048, 2048, 2048}, FULMEN_F32, false}, {{4096, 4096, 4096}, FULMEN_F32, false},
        {{4096, 4096, 64}, FULMEN_F32, false},   {{8, 4096, 4096}, FULMEN_F32, false},
        {{4096, 4096, 4096}, FULMEN_F16, false}, {{1, 512, 512}, FULMEN_F32, true},
        {{1, 4096, 4096}, FULMEN_F16, true},     {{512, 4096, 4096}, FULMEN_F16, true},
        {{1, 1024, 1024}, FULMEN_Q4_K, true},    {{1, 14336, 4096}, FULMEN_Q4_K, true},
        {{512, 14336, 4096}, FULMEN_Q4_K, true}, {{16, 4096, 4096}, FULMEN_Q8_0, true}};
    fulmen_cpu_roofs cpu = {.size = sizeof cpu};
    must(fulmen_measure_cpu(0, &cpu));
    printf("\n## From the host's memory\n\ncpu: %s, %d threads, %.0f GB/s\n", cpu.name,
           (int)cpu.threads, cpu.memory_gbps);
    for (fulmen_backend backend = FULMEN_BACKEND_WGPU; backend < FULMEN_BACKEND_AUTO; backend++) {
        fulmen_gpu_roofs gpu = {.size = sizeof gpu};
        if (!has_backend[backend]) continue;
        must(fulmen_measure_gpu(backend, &gpu));
        printf("%s: %.0f GFLOP/s, %.0f on tensor cores, %.0f GB/s, link %.1f GB/s, round trip %.0f "
               "µs\n",
               fm_backend_name(backend), gpu.gflops, gpu.tensor_gflops, gpu.memory_gbps,
               gpu.link_gbps, 1e6 * gpu.launch_seconds);
    }
    printf("\nMilliseconds, the median of %d rounds, and in brackets the prediction.\n\n", ROUNDS);
    puts("| Type | m×n×k | B | cpu | wgpu | cuda | auto takes | Share of the best "
         "|\n|---|---|---|--:|--:|--:|---|--:|");
    for (size_t i = 0; i < FM_COUNT(calls); i++)
        race(&calls[i], has_backend);
    return 0;
}
