#include "contest.h"

#include "cublas_subset.h"

#include "base/arith.h"
#include "format/blocks.h"
#include "gpu/cuda/multiply.h"
#include "os/clock.h"
#include "os/library.h"

#include <math.h>
#include <stdlib.h>

#define PAST_ANY_L2 (256 * FM_MIB)

enum { FEW_ROWS = 64, MOST_COPIES = 32 };

static struct cublasContext *cublas;
static cublas_gemm *gemm_of_cublas;

fulmen_cuda *open_contests(bool *has_cublas) {
    fulmen_cuda *cuda = NULL;
    must(fulmen_cuda_open(
        &(fulmen_cuda_options){.size = sizeof(fulmen_cuda_options), .stream = FM_CU_STREAM_LEGACY},
        &cuda));
    static const char *const names[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
    const char *why = NULL;
    void *library = NULL;
    for (size_t i = 0; !library && i < FM_COUNT(names); i++)
        library = fm_open_library(names[i], &why);
    cublas_create *create = NULL;
    *has_cublas = library && fm_bind_function(library, "cublasCreate_v2", &create) &&
                  fm_bind_function(library, "cublasGemmEx", &gemm_of_cublas) &&
                  create(&cublas) == 0;
    return cuda;
}

contest begin_contest(fulmen_cuda *cuda, fulmen_type type, shape s, bool b_by_columns) {
    const matrix a = random_matrix(partner_of(type), s.m, s.k, false, DENSE);
    const matrix b = random_matrix(type, s.k, s.n, b_by_columns, DENSE);
    const int64_t c_bytes = s.m * s.n * (int64_t)sizeof(float);
    contest x = {cuda, type, s, b_by_columns, .bytes = (double)(a.bytes + b.bytes + c_bytes)};
    x.b_copies = s.m <= FEW_ROWS ? fm_min(fm_ceil_div(PAST_ANY_L2, b.bytes), MOST_COPIES) : 1;
    x.a = mirror_of(cuda, &a, 1), x.b = mirror_of(cuda, &b, x.b_copies);
    for (mirror *c = x.c; c < x.c + CONTENDERS; c++) {
        must(fulmen_cuda_allocate(cuda, c_bytes, &c->memory));
        c->view = (fm_gpu_view){(uintptr_t)c->memory, s.n, 1, 0};
    }
    free(a.memory), free(b.memory);
    return x;
}

void end_contest(const contest *x) {
    const mirror all[] = {x->a, x->b, x->c[FULMEN], x->c[CUBLAS]};
    for (size_t i = 0; i < FM_COUNT(all); i++)
        fulmen_cuda_free(x->cuda, all[i].memory);
}

fm_gpu_problem problem_of(const contest *x, int64_t call) {
    fm_gpu_problem problem = {x->type,   x->shape.m, x->shape.n,        x->shape.k,
                              x->a.view, x->b.view,  x->c[FULMEN].view, .alpha = 1};
    problem.b.address += (uint64_t)(call % x->b_copies * x->b.pitch);
    return problem;
}

/* cuBLAS is column-major, so it gets Cᵀ = Bᵀ·Aᵀ. */
static void queue_on_cublas(const contest *x, const fm_gpu_problem *p) {
    const float one = 1, zero = 0;
    const unsigned type = x->type == FULMEN_F32   ? REAL_F32
                          : x->type == FULMEN_F16 ? REAL_F16
                                                  : REAL_BF16;
    const int m = (int)p->m, n = (int)p->n, k = (int)p->k;
    if (gemm_of_cublas(cublas, x->b_by_columns ? TRANSPOSED : AS_STORED, AS_STORED, n, m, k, &one,
                       (void *)(uintptr_t)p->b.address, type, x->b_by_columns ? k : n, x->a.memory,
                       type, k, &zero, x->c[CUBLAS].memory, REAL_F32, n, COMPUTE_F32,
                       ANY_ALGORITHM))
        give_up("cuBLAS", "cublasGemmEx failed");
}

double seconds_a_call(const contest *x, contender who, int64_t calls) {
    static int64_t call;
    const int64_t start = fm_now();
    for (int64_t i = 0; i < calls; i++) {
        const fm_gpu_problem problem = problem_of(x, call++);
        if (who == FULMEN)
            must(fm_cuda_multiply(x->cuda, &problem));
        else
            queue_on_cublas(x, &problem);
    }
    must(fulmen_cuda_download(x->cuda, NULL, NULL, 0));
    return 1e-9 * (double)(fm_now() - start) / (double)calls;
}

bool results_agree(const contest *x) {
    const int64_t count = x->shape.m * x->shape.n, bytes = count * (int64_t)sizeof(float);
    float *c[CONTENDERS];
    for (int who = 0; who < CONTENDERS; who++)
        must(fulmen_cuda_download(x->cuda, c[who] = host_memory(bytes), x->c[who].memory, bytes));
    int64_t same = 0;
    while (same < count && fabsf(c[FULMEN][same] - c[CUBLAS][same]) <= 1e-6F * (float)x->shape.k)
        same++;
    free(c[FULMEN]), free(c[CUBLAS]);
    return same == count;
}
