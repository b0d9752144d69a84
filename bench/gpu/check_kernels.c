/* Runs every CUDA kernel that this device has, whether or not a product would choose it. */
#include "trial.h"

#include "base/arith.h"
#include "format/blocks.h"
#include "gpu/cuda/multiply.h"

#include <stdio.h>

static int run_trial(fulmen_cuda *cuda, const fm_gpu_kernel *kernel, int64_t parts, bool realigns,
                     trial t) {
    t.a_type = partner_of(kernel->type), t.b_type = kernel->type;
    t.a_by_columns = !kernel->a_along_k, t.b_by_columns = kernel->b_along_k;
    begin_trial(&t);
    const mirror x[] = {mirror_of(cuda, &t.a, 1), mirror_of(cuda, &t.b, 1),
                        mirror_of(cuda, &t.c, 1), mirror_of(cuda, &t.bias, 1)};
    const fm_gpu_problem problem = {kernel->type, t.shape.m,
                                    t.shape.n,    t.shape.k,
                                    x[0].view,    x[1].view,
                                    x[2].view,    t.alpha,
                                    t.beta,       {t.has_bias ? x[3].view.address : 0, 0, 1, 0},
                                    t.activation};
    if (fm_cuda_multiply_by(cuda, &problem, &(fm_gpu_choice){kernel, parts, realigns}) ||
        fulmen_cuda_download(cuda, t.c.memory, x[2].memory, t.c.bytes))
        give_up(kernel->name, fulmen_last_error());
    for (size_t i = 0; i < FM_COUNT(x); i++)
        fulmen_cuda_free(cuda, x[i].memory);
    return judge_trial(&t, kernel->name);
}

static int check_kernel(fulmen_cuda *cuda, const fm_gpu_kernel *kernel, bool is_quick) {
    const fm_gpu_shape *tile = kernel->shape;
    const fulmen_activation activation = (fulmen_activation)((kernel - fm_gpu_kernels) % 4);
    /* k goes once round the ring of stages, and no side is a whole number of tiles or vectors. */
    const int64_t k = (int64_t)tile->depth * (tile->stages + 1) + 5;
    const shape down = {tile->rows + 3, tile->cols / 2 + 3, k},
                across = {tile->rows / 2 - 1, tile->cols + 5, 65};

    int failures = run_trial(cuda, kernel, 1, false,
                             (trial){down, .spacing = ALIGNED, .alpha = -2, .beta = 0.5F});
    failures += run_trial(cuda, kernel, 3, false,
                          (trial){{3, 9, k},
                                  .spacing = ALIGNED,
                                  .alpha = 0.5F,
                                  .beta = -1,
                                  .has_bias = true,
                                  .activation = activation});
    if (fm_is_quantized(kernel->type)) {
        failures += run_trial(cuda, kernel, 1, false, (trial){across, .alpha = 1});
    } else {
        const trial unaligned = {across, .spacing = UNALIGNED, .alpha = 1,
                                 .activation = activation};
        if (kernel->type != FULMEN_F32) failures += run_trial(cuda, kernel, 1, true, unaligned);
        if (kernel->type == FULMEN_F32 || !is_quick)
            failures += run_trial(cuda, kernel, 1, false, unaligned);
    }
    if (is_quick) return failures;

    const shape many = {tile->rows * 9 + 1, 392, 2000};
    failures += run_trial(cuda, kernel, 1, false, (trial){many, .spacing = ALIGNED, .alpha = 1});
    failures +=
        run_trial(cuda, kernel, 7, false, (trial){{tile->rows, 256, 4096}, .alpha = 1, .beta = 1});
    return failures +
           run_trial(cuda, kernel, 1, false, (trial){{1, 1, 1}, .spacing = ALIGNED, .alpha = 1});
}

int check_cuda_kernels(bool is_quick) {
    fulmen_cuda *cuda = NULL;
    must(fulmen_cuda_open(NULL, &cuda));
    printf("\n## CUDA kernels for %s\n\n", cuda->machine.target->name);
    int failures = 0, count = 0;
    for (const fm_gpu_kernel *kernel = fm_gpu_kernels;
         kernel < fm_gpu_kernels + fm_gpu_kernel_count; kernel++)
        if (kernel->shape->depth && fm_gpu_has_kernel(cuda->machine.target, kernel))
            failures += check_kernel(cuda, kernel, is_quick);
    /* Those that do not multiply have run before and after those that do. */
    for (int i = 0; i < fm_gpu_kernel_count; i++) {
        if (!fm_gpu_has_kernel(cuda->machine.target, &fm_gpu_kernels[i])) continue;
        if (!cuda->gemms[i]) printf("FAILED %s never ran\n", fm_gpu_kernels[i].name);
        failures += !cuda->gemms[i], count++;
    }
    printf("%d kernels, %d failures\n", count, failures);
    fulmen_cuda_close(cuda);
    return failures;
}
