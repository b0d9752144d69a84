/* The parts of gpu_report. Each prints its section, and counts what went wrong. */
#ifndef BENCH_GPU_REPORT_H
#define BENCH_GPU_REPORT_H

#include <fulmen/cuda.h>
#include <fulmen/gemm.h>

#include <stdbool.h>

typedef struct shape {
    int64_t m, n, k;
} shape;

/* Quick checks are small enough for an interpreter. */
int check_cuda_kernels(bool is_quick);
int check_calls(fulmen_backend backend, bool is_quick);

/* A shape of all zeros stands for the usual ones. */
int race_on_device(shape only);
int race_whole_calls(const bool *has_backend);

/* These print the reason, and end the program with status 1. */
_Noreturn void give_up(const char *what, const char *why);
void must(fulmen_status status);

void *host_memory(int64_t bytes);

enum { ROUNDS = 5 };

/* Sorts them. */
double median_of(double seconds[ROUNDS]);

#endif
