/* One product to check, and its judge: the same product in f64 on the CPU. */
#ifndef BENCH_GPU_TRIAL_H
#define BENCH_GPU_TRIAL_H

#include "operands.h"

typedef struct trial {
    shape shape;
    fulmen_type a_type, b_type;
    bool a_by_columns, b_by_columns;
    spacing spacing;
    float alpha, beta;
    bool has_bias;
    fulmen_activation activation;
    /* begin_trial makes these. C is row-major, and with beta = 0 it starts as NaN. */
    matrix a, b, c, bias;
    char *old_c;
} trial;

/* k is rounded up to whole blocks of B. */
void begin_trial(trial *t);

/* Frees the operands. Returns 0 if C is right and its gaps are untouched; otherwise it prints the
 * first fault, and returns 1. */
int judge_trial(trial *t, const char *name);

#endif
