/* Times the CUDA kernels on operands that are already on the device, beside cuBLAS. */
#include "contest.h"

#include "format/blocks.h"
#include "gpu/cuda/multiply.h"

#include <inttypes.h>
#include <stdio.h>

#define ROUND_SECONDS 0.01

typedef struct field {
    fulmen_cuda *cuda;
    bool has_cublas;
    double peak_bandwidth;
} field;

/* The two take turns at going first, so that a drifting clock favours neither. */
static void time_rounds(const contest *x, int contenders, double *medians) {
    double seconds[CONTENDERS][ROUNDS];
    int64_t calls[CONTENDERS];
    for (int who = 0; who < contenders; who++)
        calls[who] = 1 + (int64_t)(ROUND_SECONDS / seconds_a_call(x, (contender)who, 2));
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0, who = round % contenders; turn < contenders;
             turn++, who = (who + 1) % contenders)
            seconds[who][round] = seconds_a_call(x, (contender)who, calls[who]);
    for (int who = 0; who < contenders; who++)
        medians[who] = median_of(seconds[who]);
}

static int race(const field *f, fulmen_type type, shape s, bool b_by_columns) {
    const int sm = f->cuda->machine.target->sm;
    if (s.k % fm_block_length(type) || (type == FULMEN_F16 && sm < 75) ||
        (type == FULMEN_BF16 && sm < 80))
        return 0;
    const contest x = begin_contest(f->cuda, type, s, b_by_columns);
    const int contenders = f->has_cublas && !fm_is_quantized(type) ? 2 : 1;
    for (int who = 0; who < contenders; who++)
        seconds_a_call(&x, (contender)who, 1);
    const bool differs = contenders == 2 && !results_agree(&x);
    double seconds[CONTENDERS];
    time_rounds(&x, contenders, seconds);

    const fm_gpu_problem given = problem_of(&x, 0), problem = fm_gpu_arrange(&given);
    fm_gpu_choice choice;
    must(fm_gpu_choose(&f->cuda->machine, &problem, true, &choice));
    printf("| %s | %" PRId64 "x%" PRId64 "x%" PRId64 " | %s | %" PRId64
           " | %.1f | %.1f | %.0f%% | ",
           name_of(type), s.m, s.n, s.k, choice.kernel->name, choice.parts, 1e6 * seconds[FULMEN],
           2e-12 * (double)(s.m * s.n) * (double)s.k / seconds[FULMEN],
           100 * x.bytes / seconds[FULMEN] / f->peak_bandwidth);
    if (contenders == 2) printf("%.2f ", seconds[CUBLAS] / seconds[FULMEN]);
    puts(differs ? "| FAILED: the two results differ" : "|");
    end_contest(&x);
    return differs;
}

static int race_the_usual(const field *f) {
    static const shape dense[] = {{512, 512, 512},    {1024, 1024, 1024}, {2048, 2048, 2048},
                                  {4096, 4096, 4096}, {8192, 8192, 8192}, {3000, 5000, 1000},
                                  {4097, 4095, 4099}, {256, 256, 65536}};
    /* As a language model has them: weights of n×k, and from one token to a prompt. */
    static const shape layers[] = {{2048, 14336, 4096}, {512, 4096, 14336}, {128, 4096, 4096},
                                   {32, 4096, 4096},    {16, 14336, 4096},  {8, 28672, 8192},
                                   {1, 4096, 4096},     {1, 14336, 4096},   {1, 28672, 8192}};
    static const fulmen_type types[] = {FULMEN_F32,  FULMEN_F16,  FULMEN_BF16, FULMEN_Q4_0,
                                        FULMEN_Q8_0, FULMEN_Q4_K, FULMEN_Q6_K};
    int failures = 0;
    for (const fulmen_type *type = types; type < types + FM_COUNT(types); type++) {
        const bool is_quantized = fm_is_quantized(*type);
        for (size_t i = 0; !is_quantized && i < FM_COUNT(dense); i++)
            failures += race(f, *type, dense[i], false);
        for (size_t i = 0; i < FM_COUNT(layers); i++)
            failures += race(f, *type, layers[i], true);
        if (!is_quantized) failures += race(f, *type, (shape){1, 14336, 4096}, false);
    }
    return failures;
}

int race_on_device(shape only) {
    field f = {0};
    f.cuda = open_contests(&f.has_cublas);
    f.peak_bandwidth = fm_cuda_memory_bandwidth(f.cuda->device);
    printf("\n## On the device\n\nThe median of %d rounds. Bandwidth is the share of %.0f GB/s "
           "that reading A and B and "
           "writing C once would take.\n%s\n\n",
           ROUNDS, 1e-9 * f.peak_bandwidth,
           f.has_cublas ? "The ratio is cuBLAS's time over Fulmen's."
                        : "No cuBLAS starts here. To race it, put libcublas.so.11, 12 or 13 in "
                          "LD_LIBRARY_PATH.");
    puts("| Type | m×n×k | Kernel | Parts of k | µs | TFLOP/s | Bandwidth | Ratio "
         "|\n|---|---|---|--:|--:|--:|--:|--:|");
    int failures = only.m ? 0 : race_the_usual(&f);
    for (fulmen_type type = FULMEN_F32; only.m && type <= FULMEN_BF16; type++)
        if (type != FULMEN_F64) failures += race(&f, type, only, false);
    fulmen_cuda_close(f.cuda);
    return failures;
}
