/* One product whose operands are on the device, for Fulmen and cuBLAS to take turns at. */
#ifndef BENCH_GPU_CONTEST_H
#define BENCH_GPU_CONTEST_H

#include "operands.h"

#include "gpu/kernels/problem.h"

typedef enum contender { FULMEN, CUBLAS, CONTENDERS } contender;

typedef struct contest {
    fulmen_cuda *cuda;
    fulmen_type type;
    shape shape;
    bool b_by_columns;
    mirror a, b, c[CONTENDERS];
    int64_t b_copies; /* that the calls take in turn, so that none finds its weights in L2 */
    double bytes;     /* of A, B and C, with B at its width in a file */
} contest;

/* A handle on the legacy default stream, which cuBLAS uses too. */
fulmen_cuda *open_contests(bool *has_cublas);

contest begin_contest(fulmen_cuda *cuda, fulmen_type type, shape s, bool b_by_columns);
void end_contest(const contest *x);

/* Fulmen's call of that number. */
fm_gpu_problem problem_of(const contest *x, int64_t call);

/* Queues so many calls one after another, waits, and gives the time of one. */
double seconds_a_call(const contest *x, contender who, int64_t calls);

/* Whether the contenders' latest results agree, as far as rounding lets them. */
bool results_agree(const contest *x);

#endif
