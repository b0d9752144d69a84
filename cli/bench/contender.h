/* Something that multiplies: a variant of Fulmen, or a rival library. */
#ifndef FULMEN_CLI_BENCH_CONTENDER_H
#define FULMEN_CLI_BENCH_CONTENDER_H

#include "bench/operands.h"

#include <fulmen/gemm.h>

enum { CONTENDER_NAME_SIZE = 32 };

/* A way to call Fulmen. All zero is the plain f32 call. */
typedef struct fulmen_variant {
    fulmen_type type; /* of A and B */
    const char *kernel;
    bool prepacked;
    fulmen_backend backend;
    fulmen_guard guard;
    bool profiled;
    fulmen_algorithm algorithm;
} fulmen_variant;

static inline bool variant_needs_options(const fulmen_variant *variant) {
    return variant->kernel || variant->prepacked || variant->backend || variant->guard ||
           variant->profiled || variant->algorithm;
}

typedef struct contender {
    char name[CONTENDER_NAME_SIZE];
    const char *library;    /* NULL for Fulmen */
    fulmen_variant variant; /* a rival has only the type */
} contender;

/* A contender loaded into this process. It lasts until the process ends. */
typedef struct runner {
    const contender *who;
    int threads;
    void (*entry)(void);
    enum { ENTRY_FULMEN, ENTRY_CBLAS_SGEMM, ENTRY_CBLAS_DGEMM, ENTRY_DNNL_SGEMM } entry_kind;
    fulmen_options options;
    bool default_options;
    operand_set set;
    fulmen_packed **packed; /* one for each copy of B */
    size_t next_copy;
} runner;

/* Each returns NULL, or why it failed; the text lasts until the next call. */
const char *runner_load(runner *self, const contender *who, int threads);
/* Takes up a new call, and makes it once. */
const char *runner_prepare(runner *self, const operand_set *set);
/* Makes the call `count` times, each with the next copy of B. */
const char *runner_repeat(runner *self, int64_t count);

#endif
